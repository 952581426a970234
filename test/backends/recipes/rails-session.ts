import type { ClientOptions } from 'holdfast'

let csrfToken = ''

async function whoami(): Promise<string | undefined> {
  const response = await fetch('/api/me', { cache: 'no-store' })
  if (!response.ok) throw new Error('Try again later.')
  const session = await response.json()
  csrfToken = session.csrf_token
  return session.id ?? undefined
}

export const auth: ClientOptions<unknown>['auth'] = {
  headers: () => ({ 'X-CSRF-Token': csrfToken }),
  refresh: async (account) => (await whoami()) === account,
  whoami,
}
