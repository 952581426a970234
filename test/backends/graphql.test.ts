import { expect, it, vi } from 'vitest'
import { tasks } from './recipes/graphql.js'
import { connect, describeFormat, itIsRefusedByTheProbe } from './story/format.suite.js'
import { graphqlApi } from './support/graphql-api.js'

const format = { tasks, api: graphqlApi }

function crash(): never {
  throw new Error('The database is down.')
}

describeFormat(format)
itIsRefusedByTheProbe(format, '/graphql', 'invalid-response: The answer is not a list')

it('keeps a row whose resolver fails, although its result is null', async () => {
  const { table, tasks, stored } = await connect(format, 1)
  await tasks.pull()
  vi.spyOn(table, 'get').mockImplementation(crash)
  await expect(tasks.pullRow({ id: '1' })).rejects.toMatchObject({ code: 'request-failed' })
  expect(await stored()).toEqual(table.list())
})

it('asks the user about a create whose resolver fails', async () => {
  const { table, client, tasks, outbox } = await connect(format)
  vi.spyOn(table, 'add').mockImplementation(crash)
  await tasks.create({ title: 'Perhaps', body: '' })
  await client.sync()
  expect(await outbox()).toMatchObject([{ status: 'conflict', conflict: { reason: 'outcome-unknown' } }])
})
