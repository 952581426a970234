// The app that is killed. It is plain JavaScript, so that Node can start it a thousand times without a compiler.
import { collection, createClient } from 'holdfast'
import { encryptedSqlite } from 'holdfast/encryption'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { z } from 'zod'

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
const like = {
  apply: (counter) => ({ likes: counter.likes + 1 }),
  request: ({ id }) => ({ method: 'POST', path: `/counters/${id}/like` }),
}

export function openDiary({ baseUrl, directory }) {
  const store = encryptedSqlite({ name: 'diary', directory, secret: () => new Uint8Array(32).fill(7) })
  const client = createClient({
    account: 'soak',
    store,
    http: { baseUrl },
    collections: {
      notes: collection({
        schema: z.object({ text: z.string() }),
        remote: rest('/notes', { idempotency: true }),
        files: { scan: multipart() },
      }),
      counters: collection({
        schema: z.object({ likes: z.number() }),
        remote: rest('/counters', { idempotency: true }),
        actions: { like },
      }),
      news: collection({ schema: z.object({ body: z.string() }), remote: rest('/news', { unlisted: 'remove' }) }),
    },
  })
  const { notes, counters, news } = client.collections

  return {
    /** Writes and pulls until it is killed. `report` gets each write that has resolved. */
    async workForEver(name, report) {
      await client.ready()
      report('open')
      // The list comes and goes, so kills also strike large commits, and the shrinking of the file.
      const keepPulling = async () => {
        for (;;) await Promise.all([news.pull().catch(() => {}), pause(200)])
      }
      if (Math.random() < 0.4) void keepPulling()
      for (let count = 0; ; count++) {
        const text = `${name}.${count};`
        // A note's file is its text, repeated.
        await notes.create({ text }, { files: { scan: new Blob([text.repeat(1 + Math.random() * 5000)]) } })
        report(text)
        const counter = await counters.get({ id: 1 })
        if (counter) await counters.run('like', counter.key).then(() => report('like'))
        else await counters.pull().catch(() => {})
        await pause(10)
      }
    },

    /** Sends what is left, and tells what the device then holds. */
    async finish() {
      while ((await client.sync()).counts.pending > 0) await pause(100)
      await Promise.all([notes.pull(), counters.pull(), news.pull()])
      const held = {
        unsent: (await client.outbox.list()).length,
        texts: (await notes.find()).map(({ data }) => data.text).sort(),
        likes: (await counters.get({ id: 1 })).data.likes,
        news: await news.count(),
      }
      await client.close()
      const connection = await store.open('soak')
      const [[{ integrity_check: integrity }]] = await connection.read([{ sql: 'PRAGMA integrity_check' }])
      await connection.close()
      return { ...held, integrity }
    },
  }
}
