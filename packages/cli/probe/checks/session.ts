import { listRequest } from '../collection/list.js'
import type { Api } from '../http/api.js'
import { type Finding, notTested, ok, warning } from './finding.js'

/** Reads the list without the user's headers, to see which answer the app will get when its session has ended. */
export async function checkSession(api: Api): Promise<Finding[]> {
  const { secrets, query } = api.options.credentials
  if (secrets.length === 0 || query.size > 0) return []
  const { status, format } = await api.sendWithoutHeaders(listRequest(api))
  const seen = `Without credentials, the list gets ${status}`
  if (status === 401) return [ok('Session', `${seen}. After a 401, writes wait for a sign-in.`)]
  if (status < 300 && format === 'JSON') return [notTested('Session', `${seen}, so no refusal was seen.`)]
  const advice =
    "Only a 401 makes writes wait for a sign-in. Use a preset, or let classify return 'auth' for this answer."
  return [warning('Session', `${seen}. ${advice}`)]
}
