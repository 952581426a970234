// Pulls responses that take far more memory than their text, and prints how each pull ends.
import { collection } from 'holdfast'
import { rest } from 'holdfast/rest'
import { testDevice } from 'holdfast/testing'
import { z } from 'zod'

const repeated = (text: string, count: number): string => `[${Array(count).fill(text)}]`
const thousand = repeated('{}', 1000)

for (const [rows, notes] of [
  [1000, thousand],
  [1, repeated(thousand, 1000)],
  // Copied, each of these objects would get room for a thousand elements.
  [5000, repeated('{"999":1}', 18)],
  [500, repeated('0', 16_000)],
  [10, repeated(thousand, 1000)],
] as const) {
  // With a big integer in it, a response is parsed a second time.
  const body = `[${Array.from({ length: rows }, (_, id) => `{"id":${id},"big":12345678901234567890,"notes":${notes}}`)}]`
  const device = testDevice({
    collections: { rows: collection({ schema: z.object({ notes: z.unknown() }), remote: rest('/rows') }) },
    http: { baseUrl: 'https://api.test', fetch: async () => new Response(body) },
  })
  const { pull, count } = device.client.collections.rows
  console.log(
    await pull().then(
      async () => `stored ${await count()}`,
      ({ code }) => code,
    ),
  )
  await device.close()
}
