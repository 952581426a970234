// Measures what each reference in an array costs, in a row with 100 of them and in a row with 1,000.
// npx tsx test/bench/references.ts [rounds]
// The figures are this process's CPU time, on SQLite in memory. They include the fake server, which runs in the process.
import { collection } from 'holdfast'
import { fakeServer, testDevice } from 'holdfast/testing'
import { z } from 'zod'
import { median } from './statistics.js'

const [FEW, MANY] = [100, 1000]
const ROUNDS = Number(process.argv[2] ?? 5)
/** The most that a reference may cost in the large row, as a multiple of its cost in the small one. It allows for noise. */
const MAX_RATIO = 1.25

const VARIANTS = {
  plain: { refs: { tags: 'tags' } },
  onDelete: { refs: { tags: { to: 'tags', onDelete: 'clear' } } },
  set: { refs: { tags: 'tags' }, merge: { tags: 'set' } },
  'onDelete and set': { refs: { tags: { to: 'tags', onDelete: 'clear' } }, merge: { tags: 'set' } },
} as const

type Variant = (typeof VARIANTS)[keyof typeof VARIANTS]

/** Takes one row through every step, and returns each step's microseconds for each reference. */
async function measure(variant: Variant, count: number): Promise<Map<string, number>> {
  const server = fakeServer({ changes: false })
  const schema = z.object({ tags: z.array(z.string()) })
  const collections = {
    tags: collection({ schema: z.object({ name: z.string() }), remote: server.remote('tags') }),
    posts: collection({ schema, remote: server.remote('posts'), conflict: 'merge-fields', ...(variant as object) }),
  }
  const [device, other] = [
    testDevice({ collections, http: server.http }),
    testDevice({ collections, http: server.http }),
  ]
  const { client } = device
  const { tags, posts } = client.collections
  await other.client.ready()

  const costs = new Map<string, number>()
  async function step<T>(name: string, work: () => Promise<T>): Promise<T> {
    const before = process.cpuUsage()
    const result = await work()
    const { user, system } = process.cpuUsage(before)
    costs.set(name, (user + system) / count)
    return result
  }
  function expectLength(where: string, references: unknown, length: number): void {
    if (Object(references).length !== length) throw new Error(`${where} does not have ${length} references.`)
  }
  const onServer = () => server.collection('posts').get(1)?.tags as number[]

  const keys: string[] = []
  for (let n = 0; n < count; n++) keys.push((await tags.create({ name: `Tag ${n}` })).key)
  const { key } = await step('create', () => posts.create({ tags: keys }))
  await step('send it and its targets', () => client.sync())
  expectLength('The created row', onServer(), count)

  await step('edit and send', async () => {
    await posts.update(key, { tags: keys.slice(1) })
    await client.sync()
  })
  expectLength('The edited row', onServer(), count - 1)

  server.collection('posts').update(1, { tags: onServer().slice(1) })
  await step('pull a change', () => posts.pull())
  expectLength('The pulled row', (await posts.get(key))?.data.tags, count - 2)

  await step('first pull', () => other.client.collections.posts.pull())
  expectLength("The other device's row", (await other.client.collections.posts.find())[0]?.data.tags, count - 2)

  // Without `merge: 'set'` this step would end in a conflict.
  if ('merge' in variant) {
    server.collection('posts').update(1, { tags: onServer().slice(1) })
    await step("merge with another's edit", async () => {
      await posts.update(key, { tags: keys.slice(2, -1) })
      await client.sync()
    })
    expectLength('The merged row', onServer(), count - 4)
  }

  await Promise.all([device.close(), other.close()])
  return costs
}

const table: Record<string, string | number>[] = []
for (const [name, variant] of Object.entries(VARIANTS)) {
  // The first run only warms up the compiler. After it the sizes take turns, so that a busy moment falls on both.
  await measure(variant, FEW)
  const runs: Map<string, number>[][] = []
  while (runs.length < ROUNDS) runs.push([await measure(variant, FEW), await measure(variant, MANY)])

  for (const step of runs[0]![0]!.keys()) {
    const [few, many] = [0, 1].map((size) => median(runs.map((run) => run[size]!.get(step)!))) as [number, number]
    const ratio = Number((many / few).toFixed(2))
    table.push({ variant: name, step, [`µs at ${FEW}`]: Math.round(few), [`µs at ${MANY}`]: Math.round(many), ratio })
    if (ratio > MAX_RATIO) process.exitCode = 1
  }
}
console.table(table)
if (process.exitCode) console.error(`A reference costs more than ${MAX_RATIO} times as much in the larger row.`)
