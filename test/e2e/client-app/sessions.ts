import type { Session } from '../../../packages/demo/model.js'

// The Cache API is the simplest storage that every tab and the service worker share.
const keyOf = (account: string): string => `/sessions/${encodeURIComponent(account)}`

export async function saveSession(session: Session): Promise<void> {
  await (await caches.open('sessions')).put(keyOf(session.account), Response.json(session))
}

export async function findSession(account: string): Promise<Session | undefined> {
  return (await caches.match(keyOf(account)))?.json()
}

export async function headers(account: string): Promise<Record<string, string> | undefined> {
  const session = await findSession(account)
  return session && { Authorization: `Bearer ${session.accessToken}` }
}
