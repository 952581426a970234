import { problem, type ServerRequest } from './messages.js'
import type { State } from './state.js'

/** The server's bearer tokens. They matter only under the `tokens` option. */
export interface Tokens {
  /** For `createClient`. It signs each account in on first use, and its refresh always succeeds. */
  auth: { headers(account: string): Record<string, string>; refresh(account: string): Promise<boolean> }
  /** A new token, to send as `Authorization: Bearer <token>`. */
  issueToken(account: string): string
  /** Every token issued so far gets 401 from now on. */
  expireTokens(): void
}

export function createTokens(state: State): Tokens {
  const sessions = new Map<string, string>()
  let issued = 0

  function issueToken(account: string): string {
    const token = `token-${++issued}`
    state.tokens.set(token, account)
    return token
  }

  function signIn(account: string): string {
    const token = issueToken(account)
    sessions.set(account, token)
    return token
  }

  return {
    issueToken,
    expireTokens: () => state.tokens.clear(),
    auth: {
      headers: (account) => ({ Authorization: `Bearer ${sessions.get(account) ?? signIn(account)}` }),
      async refresh(account) {
        signIn(account)
        return true
      },
    },
  }
}

/** The account that a request acts for. Undefined on a server without tokens. */
export function authenticate(state: State, { headers }: ServerRequest): string | undefined {
  if (!state.settings.tokens) return undefined
  const account = state.tokens.get(headers.authorization?.match(/^Bearer (.+)$/i)?.[1] ?? '')
  if (account === undefined) throw problem(401, 'Send a live bearer token.', { 'www-authenticate': 'Bearer' })
  return account
}
