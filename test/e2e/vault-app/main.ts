import { collection, createClient, snapshot } from 'holdfast'
import { encryptedSqlite } from 'holdfast/encryption'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { fullText } from 'holdfast/search'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom } from 'rxjs'
import { z } from 'zod'
import { notesApp } from '../store-app/notes.js'

const encrypted = (secret: string | undefined) => encryptedSqlite({ name: 'clinic', secret: () => secret })

/** With `null` as the secret, the store is plain. */
function clinicApp(baseUrl: string, secret: string | undefined | null) {
  const client = createClient({
    account: 'ada',
    store: secret === null ? sqlite({ name: 'clinic' }) : encrypted(secret),
    http: { baseUrl },
    plugins: [snapshot({ collections: ['notes'] })],
    collections: {
      notes: collection({
        schema: z.object({ text: z.string() }),
        remote: rest('/notes', { idempotency: true }),
        indexes: [['text']],
        search: fullText(['text']),
        files: { scan: multipart() },
      }),
    },
  })
  const { notes } = client.collections
  return {
    client,
    notes,
    /** The note's file is its text, repeated. */
    add: async (text: string, times = 1) =>
      void (await notes.create({ text }, { files: { scan: new Blob([text.repeat(times)]) } })),
    /** The first result of a live query. A provisional row has a question mark. */
    firstScreen: async () =>
      (await firstValueFrom(notes.watch())).map(({ data, provisional }) => data.text + (provisional ? '?' : '')),
    /** The texts of all notes. One whose file is not its text, repeated, is marked. */
    async intact() {
      const texts: string[] = []
      for (const { key, data } of await notes.find({ orderBy: { text: 'asc' } })) {
        const scan = await (await notes.readFile(key, 'scan'))?.text()
        texts.push(scan?.replaceAll(data.text, '') === '' ? data.text : `damaged ${data.text}`)
      }
      return texts
    },
  }
}

const helpers = {
  encrypted,
  /** The bare store, with an app of its own. */
  bare: notesApp(encryptedSqlite({ name: 'bare', secret: () => new Uint8Array(32) })),
  /** Opens a client as `clinic`. Resolves to 'open', or to the error's reason or code. */
  open: (baseUrl: string, secret: string | undefined | null): Promise<string> =>
    Object.assign(globalThis, { clinic: clinicApp(baseUrl, secret) })
      .clinic.client.ready()
      .then(
        () => 'open',
        ({ reason, code }) => reason ?? code,
      ),
}

declare global {
  const clinic: ReturnType<typeof clinicApp>
  const vault: typeof helpers
}

Object.assign(globalThis, { vault: helpers })
