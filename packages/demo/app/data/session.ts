import type { ClientOptions } from 'holdfast'
import type { Session } from '../../model.js'
import { api } from './api.js'

const keyOf = (account: string): string => `holdfast-demo:session:${account}`

/** In localStorage, so that every tab sees a refreshed token. */
async function request(path: string, body: object): Promise<Session> {
  const session = await api<Session>(path, { method: 'POST', body })
  localStorage.setItem(keyOf(session.account), JSON.stringify(session))
  return session
}

const signIn = (account: string): Promise<Session> => request('/sessions', { account })

/** The demo has no passwords, so it signs in by itself. A real app would return `undefined` or `false` and ask. */
function sessionOf(account: string): Promise<Session> {
  return navigator.locks.request(keyOf(account), async () => {
    const stored = localStorage.getItem(keyOf(account))
    return stored ? JSON.parse(stored) : signIn(account)
  })
}

/** How the client signs its requests. */
export const auth: ClientOptions<unknown>['auth'] = {
  headers: async (account) => ({ Authorization: `Bearer ${(await sessionOf(account)).accessToken}` }),
  async refresh(account) {
    const { refreshToken } = await sessionOf(account)
    await request('/sessions/refresh', { refreshToken }).catch((error) =>
      error.status === 401 ? signIn(account) : Promise.reject(error),
    )
    return true
  },
}
