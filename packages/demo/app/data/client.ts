import { type Client, createClient, doorbell } from 'holdfast'
import { filter } from 'rxjs'
import { API_URL } from './api.js'
import { collections } from './collections.js'
import { ringsFor } from './rings.js'
import { memoryAuth, storedAuth } from './session.js'
import { encryptedStore, plainStore } from './store.js'
import { wireTap } from './wire.js'

export type DemoClient = Client<typeof collections>

/** Opens an account's database and starts syncing it. With a passphrase, nothing readable is written to disk. */
export function openClient(account: string, passphrase?: string): DemoClient {
  const isPlain = passphrase === undefined
  const rings$ = ringsFor(account)
  // A browser opens only six connections to a server, so a stream in every tab would leave none for syncing.
  const doorbells = Object.keys(collections).map((name) =>
    doorbell(rings$.pipe(filter((rung) => rung === name)), { collections: [name], leaderOnly: true }),
  )
  const client = createClient({
    account,
    store: isPlain ? plainStore() : encryptedStore(passphrase),
    collections,
    http: { baseUrl: API_URL },
    auth: isPlain ? storedAuth() : memoryAuth(),
    plugins: [...doorbells, wireTap],
  })
  // The page reports a failed pull or a locked store, and holdfast tries the pull again by itself.
  pullMissingPositions(client).catch(() => {})
  return client
}

/** An earlier version of the demo stored tasks without a position, and the change feed does not send them again. */
async function pullMissingPositions({ collections: { tasks } }: DemoClient): Promise<void> {
  const rows = await tasks.find()
  if (rows.some(({ id, data }) => id !== undefined && data.position === undefined)) await tasks.pull({ full: true })
}
