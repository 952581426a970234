import { type Client, createClient, doorbell } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { filter } from 'rxjs'
import { API_URL } from './api.js'
import { collections } from './collections.js'
import { ringsFor } from './rings.js'
import { auth } from './session.js'
import { wireTap } from './wire.js'

export type DemoClient = Client<typeof collections>

/** Opens an account's database and starts syncing it. */
export function openClient(account: string): DemoClient {
  const rings$ = ringsFor(account)
  // A browser opens only six connections to a server, so a stream in every tab would leave none for syncing.
  const doorbells = Object.keys(collections).map((name) =>
    doorbell(rings$.pipe(filter((rung) => rung === name)), { collections: [name], leaderOnly: true }),
  )
  return createClient({
    account,
    store: sqlite({ name: 'holdfast-demo' }),
    collections,
    http: { baseUrl: API_URL },
    auth,
    plugins: [...doorbells, wireTap],
  })
}
