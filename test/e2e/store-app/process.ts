import { sqlite } from 'holdfast/sqlite'
import { notesApp } from './notes.js'

const [directory, job] = process.argv.slice(2) as [string, keyof typeof jobs]
const app = notesApp(sqlite({ name: 'notes', directory }))

const jobs = {
  /** Leads and holds a lock, saves a note, and then stays in the middle of a transaction. */
  hang: () =>
    app.lock('token', async () => {
      await app.add('saved')
      await app.neverCommit()
    }),
  /** Without the lock, two processes would read the same count, and one of their notes would be refused. */
  async count() {
    for (let turn = 0; turn < 100; turn++) {
      await app.lock('count', async () => app.add(String((await app.ids()).length)))
    }
  },
  /** Writes about 20 MB in small commits, and closes and opens the database along the way. */
  async fill() {
    for (let turn = 1; turn <= 400; turn++) {
      await app.add(`${process.pid}:${turn}`, 'x'.repeat(50_000))
      if (turn % 150 === 0) await app.close().then(() => app.open())
    }
  },
}

await app.open()
await jobs[job]()
