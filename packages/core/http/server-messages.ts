import type { AttemptError } from 'holdfast/machines'
import { type Intent, isPlainObject, type Model } from '../model/index.js'
import type { Reply } from './failure-table.js'

/** How many fields a message lists, when the server has sent no message for the whole request. */
const MAX_FIELDS_IN_MESSAGE = 5

/** Adds to a failure the messages that the remote finds in the response's body. */
export function withServerMessages(reply: Reply, { remote, report }: Model, intent: Intent): Reply {
  if (reply.verdict === 'confirmed' || reply.error.body === undefined || reply.answer?.isPage) return reply
  try {
    const found = remote.errors?.(structuredClone(reply.error.body), intent)
    const fields = checkedFields(found?.fields)
    const message = isText(found?.message) ? found.message : fields && summaryOf(fields)
    return { ...reply, error: { ...reply.error, ...(message && { message }), ...(fields && { fields }) } }
  } catch (thrown) {
    report(thrown, 'errors')
    return reply
  }
}

/** The result is stored with the operation, so anything but text is left out. A single message counts as a list. */
function checkedFields(fields: unknown): AttemptError['fields'] {
  const entries = Object.entries(isPlainObject(fields) ? fields : {})
    .map(([field, messages]): [string, string[]] => [field, [messages].flat().filter(isText)])
    .filter(([, messages]) => messages.length > 0)
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}

function summaryOf(fields: Record<string, string[]>): string {
  const listed = Object.entries(fields).slice(0, MAX_FIELDS_IN_MESSAGE)
  return listed.map(([field, messages]) => `${field}: ${messages.join(' ')}`).join('; ')
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== ''
}
