import { readdirSync } from 'node:fs'
import { sqlite } from 'holdfast/sqlite'
import { testDevice } from 'holdfast/testing'
import { firstValueFrom } from 'rxjs'
import { expect, it, onTestFinished } from 'vitest'
import { formatApp } from './app.js'
import { keptStore } from './kept-store.js'

const kept = readdirSync(import.meta.dirname).filter((name) => name.endsWith('.sqlite'))

async function opened(file: string) {
  const store = await keptStore(file)
  const { server, clock, collections } = formatApp()
  const device = testDevice({ account: 'format', store, collections, http: server.http, now: clock.now })
  onTestFinished(device.close)
  return { client: device.client, server }
}

it('has a kept database of the current format', async () => {
  const store = sqlite({ name: 'format', memory: true })
  const device = testDevice({ store, collections: {}, http: { baseUrl: 'https://api.test' } })
  await device.client.ready()
  await device.close()
  const connection = await store.open('test')
  const [[format]] = (await connection.read([{ sql: 'PRAGMA user_version' }])) as any
  await connection.close()
  expect(kept).toContain(`${format.user_version}.sqlite`)
})

it.each(kept)('opens %s whole, and goes on where it stopped', async (file) => {
  const { client, server } = await opened(file)
  const outbox = async () =>
    (await client.outbox.list()).map(({ collection, kind, status, conflict, blockedBy }) =>
      [collection, kind, conflict?.reason ?? status, blockedBy && 'waits'].filter(Boolean).join(' '),
    )
  const needingTheUser = [
    'blocked create permanent-failure',
    'blocked create pending waits',
    'version-conflict update version',
    'deleted-conflict update deleted',
    'business-conflict update business',
    'failed update permanent-failure',
    'outcome-unknown create outcome-unknown',
  ]
  const goingOn = ['checking', 'sending', 'backing-off', 'handed-over'].map((name) => `${name} update pending`)
  expect((await outbox()).sort()).toEqual(
    [...needingTheUser, ...goingOn, 'ready delete pending', 'waiting-auth update waiting-auth'].sort(),
  )
  expect((await client.outbox.list()).find(({ conflict }) => conflict?.reason === 'version')!.conflict).toMatchObject({
    base: { title: 'Base' },
    mine: { title: 'Mine' },
    theirs: { title: 'Theirs' },
  })
  const [, parent, child] = await client.collections.blocked!.find()
  expect(child!.data).toEqual({ title: 'Child', parent: parent!.key })
  expect(await firstValueFrom(client.collections.ready!.pager({ staleAfterMs: 1 }).state$)).toMatchObject({
    refresh: { status: 'not-loading' },
    append: { endReached: true },
  })

  await client.sync()
  expect(await outbox()).toEqual(needingTheUser)
  expect(server.effects.map(({ collection }) => collection).sort()).toEqual([
    'backing-off',
    'checking',
    'handed-over',
    'ready',
    'sending',
    'waiting-auth',
  ])
})
