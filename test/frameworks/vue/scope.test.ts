import { fakeServer, testDevice } from 'holdfast/testing'
import { expect, onTestFinished, test } from 'vitest'
import { createApp, effectScope, reactive, ref } from 'vue'
import { collectionsOn } from '../model.js'
import { provideClient, useRows } from './bindings.js'

test('follows a reactive query that is changed in place, outside any component', async () => {
  const server = fakeServer()
  const { client, close } = testDevice({ collections: collectionsOn(server), http: server.http })
  onTestFinished(close)
  await client.collections.tasks.create({ title: 'Open', done: false })
  await client.collections.tasks.create({ title: 'Done', done: true })

  const app = createApp({})
  provideClient(ref(client), app)
  const scope = effectScope()
  onTestFinished(() => scope.stop())
  const query = reactive({ where: { done: false } })
  const rows = app.runWithContext(() => scope.run(() => useRows('tasks', query)))!
  const titles = () => expect.poll(() => rows.value.data?.map(({ data }) => data.title), { timeout: 20_000 })

  await titles().toEqual(['Open'])
  query.where.done = true
  await titles().toEqual(['Done'])
})
