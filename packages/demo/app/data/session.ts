import type { ClientOptions } from 'holdfast'
import type { Session } from '../../model.js'
import { api } from './api.js'

type Auth = ClientOptions<unknown>['auth']
type TokenStorage = Pick<Storage, 'getItem' | 'setItem'>

const keyOf = (account: string): string => `holdfast-demo:session:${account}`

/** Keeps the tokens in localStorage, so that every tab sees a refreshed one. */
export const storedAuth = (): Auth => authIn(localStorage)

/** Keeps the tokens in memory. On disk, they would let anyone fetch a protected account's data from the server. */
export function memoryAuth(): Auth {
  const items = new Map<string, string>()
  return authIn({ getItem: (key) => items.get(key) ?? null, setItem: (key, value) => items.set(key, value) })
}

export function removeStoredTokens(account: string): void {
  localStorage.removeItem(keyOf(account))
}

/** How a client signs its requests. */
function authIn(storage: TokenStorage): Auth {
  /** Resolves to `undefined` if the server refuses. Any other failure rejects, and holdfast tries again later. */
  async function request(path: string, body: object): Promise<Session | undefined> {
    const session = await api<Session>(path, { method: 'POST', body }).catch((error) =>
      error.status === 401 ? undefined : Promise.reject(error),
    )
    if (session) storage.setItem(keyOf(session.account), JSON.stringify(session))
    return session
  }

  const signIn = (account: string): Promise<Session | undefined> => request('/sessions', { account })

  /** The API has no passwords, so the demo signs in by itself. A real app would return `undefined` or `false` and ask. */
  function sessionOf(account: string): Promise<Session | undefined> {
    return navigator.locks.request(keyOf(account), async () => {
      const stored = storage.getItem(keyOf(account))
      return stored ? JSON.parse(stored) : signIn(account)
    })
  }

  return {
    async headers(account): Promise<Record<string, string>> {
      const session = await sessionOf(account)
      // A request without a token gets a 401, by which the page tells a refused sign-in from a lost connection.
      return session ? { Authorization: `Bearer ${session.accessToken}` } : {}
    },
    // False makes the unsent changes wait until the user presses Sign in.
    async refresh(account) {
      const session = await sessionOf(account)
      if (!session) return false
      return !!((await request('/sessions/refresh', { refreshToken: session.refreshToken })) ?? (await signIn(account)))
    },
  }
}
