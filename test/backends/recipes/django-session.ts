import type { ClientOptions } from 'holdfast'

async function whoami(): Promise<string | undefined> {
  const response = await fetch('/api/me/', { cache: 'no-store' })
  if (!response.ok) throw new Error('Try again later.')
  return (await response.json()).id ?? undefined
}

export const auth: ClientOptions<unknown>['auth'] = {
  headers: () => ({ 'X-CSRFToken': /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? '' }),
  refresh: async (account) => (await whoami()) === account,
  whoami,
}
