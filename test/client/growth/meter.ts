import type { Statement, Store } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { world } from '../../support/world.js'

/** As `world`, with a store that counts its work. Unlike a clock, the counts are the same on every machine. */
export function meteredWorld(setting: Parameters<typeof world>[0] = {}) {
  const real = sqlite({ name: 'test', memory: true })
  let counts = { reads: 0, commits: 0, charactersRead: 0, charactersWritten: 0 }
  const store: Store = {
    erase: real.erase,
    async open(account) {
      const connection = await real.open(account)
      return {
        ...connection,
        async read(statements: Statement[]) {
          const results = await connection.read(statements)
          counts.reads++
          counts.charactersRead += JSON.stringify(results).length
          return results
        },
        commit(statements: Statement[]) {
          const writes = statements.filter(({ sql }) => !sql.startsWith('INSERT INTO commits'))
          counts.commits++
          counts.charactersWritten += JSON.stringify(writes.map(({ params }) => params)).length
          return connection.commit(statements)
        },
      }
    },
  }
  const app = world({ ...setting, client: { ...setting.client, store } })
  return Object.assign(app, {
    /** What the store does while `work` runs. */
    async costOf(work: () => Promise<unknown>) {
      await app.client.ready()
      counts = { reads: 0, commits: 0, charactersRead: 0, charactersWritten: 0 }
      await work()
      return { ...counts }
    },
    fillServer(count: number, fields: (index: number) => object = () => ({})) {
      for (let index = 0; index < count; index++)
        app.remote.create({ title: `Task ${index}`, done: false, likes: 0, ...fields(index) })
    },
    createMany: (count: number, fields: object = {}) =>
      Promise.all(Array.from({ length: count }, (_, index) => app.tasks.create({ title: `Mine ${index}`, ...fields }))),
  })
}
