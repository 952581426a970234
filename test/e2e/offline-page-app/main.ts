import { collection, createClient } from 'holdfast'
import { encryptedSqlite } from 'holdfast/encryption'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { backgroundSync } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { z } from 'zod'

/** Set by the build. Release 2 has a migration, so the two cannot share a database unnoticed. */
declare const RELEASE: 1 | 2

const clients: { close(): Promise<void> }[] = []
const schema = z.object({ title: z.string() })

async function openClient({ account = 'ada', isEncrypted = false, inBackground = false } = {}) {
  const client = createClient({
    account,
    store: isEncrypted ? encryptedSqlite({ name: 'app', secret: () => new Uint8Array(32) }) : sqlite({ name: 'app' }),
    http: { baseUrl: '/api' },
    scheduler: inBackground ? backgroundSync() : undefined,
    collections: {
      tasks: collection({
        schema,
        remote: rest('/tasks', { ids: 'client' }),
        migrations: RELEASE === 2 ? [(task) => task] : [],
      }),
      photos: collection({ schema, remote: rest('/photos'), files: { image: multipart() } }),
    },
  })
  clients.push(client)
  await client.ready()
  return client
}

declare global {
  var app: { release: number; openClient: typeof openClient }
}

globalThis.app = { release: RELEASE, openClient }
