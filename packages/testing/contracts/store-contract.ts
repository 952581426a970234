import { dequal } from 'dequal'
import { type Connection, HoldfastError, type SqlValue, type Statement, type Store } from 'holdfast'

/** One promise of the `Store` port. It needs no particular test runner. */
export interface StoreCheck {
  name: string
  /** Rejects if the store breaks the promise, or hangs if it owes a call. `create` makes an empty store. */
  run(create: () => Store | Promise<Store>): Promise<void>
}

/** `first` is open on account 'a' and has an empty table `notes`. `open` connects again, by default to 'a'. */
type Check = (given: { first: Connection; open(account?: string): Promise<Connection>; store: Store }) => Promise<void>

const CREATE_NOTES: Statement = { sql: 'CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)' }

const statements: Record<string, Check> = {
  async 'returns the rows of each statement, with values as they were bound'({ first }) {
    const values = [0, -1, 2 ** 31, 2 ** 53, -(2 ** 53), 0.1, 1e300, '', 'ü 💾 "\n', null]
    const result = await first.read(values.map((value) => sql('SELECT ? AS value', value)))
    expectEqual(
      result,
      values.map((value) => [{ value }]),
    )
    expectEqual(await first.commit([sql('INSERT INTO notes VALUES (7, ?) RETURNING *', 'x'), add(8)]), [
      [{ id: 7, body: 'x' }],
      [],
    ])
  },
  async 'binds a whole number as an integer, by position or by number'({ first }) {
    const query = sql("SELECT typeof(?2) AS big, ?1 || '' AS text, ?1 / 2 AS half LIMIT ?1", 5, 2 ** 53)
    expectEqual(await first.read([query]), [[{ big: 'integer', text: '5', half: 2 }]])
  },
  async 'runs json_each over megabytes, triggers and partial expression indexes'({ first }) {
    const rows = Array.from({ length: 5000 }, (_, n) => ({ n, text: 'é'.repeat(200) }))
    await first.commit([
      sql("CREATE INDEX by_n ON notes (body ->> 'n') WHERE id > 0"),
      sql('CREATE TABLE log (id INTEGER)'),
      sql('CREATE TRIGGER logged AFTER INSERT ON notes BEGIN INSERT INTO log VALUES (new.id); END'),
      sql('INSERT INTO notes SELECT key + 1, value FROM json_each(?)', JSON.stringify(rows)),
    ])
    const found = sql("SELECT id FROM notes INDEXED BY by_n WHERE id > 0 AND body ->> 'n' = ?", 4999)
    expectEqual(await first.read([found, sql('SELECT count(*) AS n FROM log')]), [[{ id: 5000 }], [{ n: 5000 }]])
  },
  async 'refuses the whole batch when it violates any kind of constraint'({ first }) {
    await first.commit([
      add(1),
      sql('CREATE TABLE tags (note REFERENCES notes DEFERRABLE INITIALLY DEFERRED CHECK (note > 0))'),
      sql("CREATE TRIGGER kept BEFORE DELETE ON notes BEGIN SELECT RAISE(ROLLBACK, 'kept'); END"),
    ])
    const violations = [add(1), sql('INSERT INTO tags VALUES (0)'), sql('INSERT INTO tags VALUES (9)')]
    for (const violation of [...violations, sql('DELETE FROM notes')]) {
      expectEqual(await first.commit([add(2), violation]), 'refused')
    }
    await first.commit([add(3)])
    expectEqual(await ids(first), [1, 3])
  },
  async 'commits user_version with its batch, or not at all'({ first }) {
    const version = sql('PRAGMA user_version')
    expectEqual(await first.commit([version, sql('PRAGMA user_version = 1')]), [[{ user_version: 0 }], []])
    await first.commit([sql('PRAGMA user_version = 2'), add(1), add(1)])
    expectEqual(await first.read([version]), [[{ user_version: 1 }]])
  },
  async 'rejects a batch that cannot run, applies none of it, and carries on'({ first }) {
    await expectCode(first.commit([add(1), sql('SELECT * FROM missing')]), 'storage-unavailable')
    await first.commit([add(2)])
    expectEqual(await ids(first), [2])
  },
  async 'runs calls in the order made, without waiting for each'({ first, open }) {
    for (const connection of [first, await open()]) {
      const calls = Array.from({ length: 20 }, async (_, n) => {
        const [, found] = await Promise.all([connection.commit([sql('DELETE FROM notes'), add(n)]), ids(connection)])
        return found
      })
      expectEqual((await Promise.all(calls)).flat(), [...calls.keys()])
    }
  },
}

const connections: Record<string, Check> = {
  async 'keeps accounts apart, whatever their names'({ open }) {
    for (const account of ['A', '../a', `${'ü/\0'.repeat(500)}\ud800`, `${'ü/\0'.repeat(500)}\ud801`]) {
      expectEqual(await (await open(account)).commit([CREATE_NOTES]), [[]])
    }
  },
  async 'tells each connection of the commits of another'({ first, open }) {
    const second = await open()
    await Promise.all([seen(second, [1]), first.commit([add(1)])])
    await Promise.all([seen(first, [1, 2]), second.commit([add(2)])])
    // SQLite's update hook misses a DELETE without a WHERE.
    await Promise.all([seen(second, []), first.commit([sql('DELETE FROM notes')])])
  },
  async 'has one leader, and passes the lead on once its task has finished'({ first, open }) {
    const second = await open()
    const events: string[] = []
    first.lead(async (stop) => {
      events.push('first leads')
      await aborted(stop)
      await first.commit([add(1)])
      events.push('first is done')
    })
    const succeeded = new Promise((resolve) => second.lead(async () => resolve(events.push('second leads'))))
    expectEqual(events, ['first leads'])
    await Promise.all([first.close(), succeeded])
    expectEqual([events, await ids(second)], [['first leads', 'first is done', 'second leads'], [1]])
  },
  async 'keeps the lead while it is busy, and runs calls whether it is busy or not'({ first }) {
    const stop = await new Promise<AbortSignal>((resolve) => first.lead(async (signal) => resolve(signal)))
    first.setBusy?.(true)
    await first.commit([add(1)])
    expectEqual(stop.aborted, false)
    first.setBusy?.(false)
    expectEqual(await ids(first), [1])
  },
  async 'runs one task at a time under a name, and frees the name if the task fails'({ first, open }) {
    const second = await open()
    const count = (connection: Connection): Promise<unknown> =>
      connection.lock('Count', async () => connection.commit([add((await ids(connection)).length)]))
    await Promise.all([first, second, first, second].map(count))
    expectEqual(await ids(first), [0, 1, 2, 3])
    expectEqual(await first.lock('Count', () => Promise.reject('failed')).catch((error) => error), 'failed')
    expectEqual(await first.lock('Count', () => second.lock('count', async () => 'apart')), 'apart')
  },
  async 'stops waiting for a lock when it closes'({ first, open }) {
    const second = await open()
    await first.lock('held', () =>
      Promise.all([expectCode(second.lock('held', first.persist), 'closed'), second.close()]),
    )
  },
  async 'finishes the calls in flight when it closes, refuses later ones, and keeps the data'({ first, open }) {
    expectEqual(typeof (await first.persist()), 'boolean')
    await Promise.all([first.commit([add(1)]), first.close(), first.close()])
    await expectCode(first.commit([add(2)]), 'closed')
    expectEqual(await ids(await open()), [1])
  },
  async 'erases one account, and closes its connections for good'({ first, open, store }) {
    const [second, other] = [await open(), await open('b')]
    await other.commit([CREATE_NOTES, add(1)])
    const stopped = new Promise((resolve) => first.lead((stop) => aborted(stop).then(resolve)))
    await store.erase('a')
    await store.erase('never opened')
    for (const connection of [first, second]) await expectCode(connection.commit([add(1)]), 'closed')
    await stopped
    expectEqual(await (await open()).commit([CREATE_NOTES]), [[]])
    await expectCode(ids(second), 'closed')
    expectEqual(await ids(other), [1])
  },
}

/** A store without `files` passes these. */
const files: Record<string, Check> = {
  async 'shares files between the connections of one account, byte for byte'({ first, open }) {
    const [second, other] = [await open(), await open('b')]
    if (!first.files) return
    const bytes = Uint8Array.from({ length: 5_000_000 }, (_, index) => index % 251)
    const contents = { blob: new Blob([bytes]), stream: new Blob([bytes]).stream(), empty: new Blob([]) }
    for (const [id, content] of Object.entries(contents)) {
      const expected = id === 'empty' ? new Uint8Array() : bytes
      expectEqual(await first.files.write(id, content), expected.length)
      const stored = await second.files?.read(id)
      expectEqual(stored && dequal(new Uint8Array(await stored.arrayBuffer()), expected), true)
    }
    await first.files.remove('blob')
    await first.files.remove('blob')
    expectEqual(await second.files?.read('blob'), undefined)
    expectEqual((await second.files?.list())?.sort(), ['empty', 'stream'])
    expectEqual(await other.files?.list(), [])
  },
  async 'keeps nothing of a file that cannot be read to its end'({ first }) {
    if (!first.files) return
    const broken = new ReadableStream<Uint8Array>({
      start: (controller) => controller.enqueue(new Uint8Array(10)),
      pull: (controller) => controller.error(new Error('The source has gone.')),
    })
    await expectCode(first.files.write('broken', broken), 'invalid-data')
    expectEqual(await first.files.list(), [])
  },
  async 'keeps files after it closes, and erases them with the account'({ first, open, store }) {
    if (!first.files) return
    await first.files.write('kept', new Blob(['a']))
    await first.close()
    const second = await open()
    expectEqual(await second.files?.list(), ['kept'])
    await store.erase('a')
    await expectCode(Promise.resolve(second.files?.write('late', new Blob(['b']))), 'closed')
    expectEqual(await (await open()).files?.list(), [])
  },
}

/** The checks that every store must pass. Make each a test: `test(check.name, () => check.run(create))`. */
export function storeContract(): StoreCheck[] {
  return Object.entries({ ...statements, ...connections, ...files }).map(([name, check]) => ({
    name,
    run: async (create) => runCheck(check, await create()),
  }))
}

async function runCheck(check: Check, store: Store): Promise<void> {
  const opened = new Map<Connection, string>()
  async function open(account = 'a'): Promise<Connection> {
    const connection = await store.open(account)
    opened.set(connection, account)
    return connection
  }
  try {
    const first = await open()
    await first.commit([CREATE_NOTES])
    await check({ first, open, store })
  } finally {
    await Promise.all([...opened.keys()].map((connection) => connection.close()))
    for (const account of new Set(opened.values())) await store.erase(account)
  }
}

function sql(text: string, ...params: SqlValue[]): Statement {
  return { sql: text, params }
}

function add(id: number): Statement {
  return sql('INSERT INTO notes (id) VALUES (?)', id)
}

async function ids(connection: Connection): Promise<unknown[]> {
  const [rows = []] = await connection.read([sql('SELECT id FROM notes ORDER BY id')])
  return rows.map(({ id }) => id)
}

/** Resolves once the connection has been told of a commit, and then finds exactly these notes. */
function seen(connection: Connection, expected: number[]): Promise<void> {
  return new Promise((resolve, reject) =>
    connection.watch(() => void ids(connection).then((found) => dequal(found, expected) && resolve(), reject)),
  )
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => signal.addEventListener('abort', resolve))
}

async function expectCode(call: Promise<unknown>, code: HoldfastError['code']): Promise<void> {
  expectEqual(await call.catch((error: unknown) => (error instanceof HoldfastError ? error.code : String(error))), code)
}

function expectEqual(actual: unknown, expected: unknown): void {
  if (dequal(actual, expected)) return
  throw new HoldfastError(
    'invalid-config',
    `The store gave ${JSON.stringify(actual)} where ${JSON.stringify(expected)} is due. See Store for the rule.`,
  )
}
