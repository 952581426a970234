import type { Plugin } from 'holdfast'
import { expect, it } from 'vitest'
import { createActor, createMachine } from 'xstate'
import { record, world } from '../support/world.js'

it.each([
  ['closing', (app: any) => app.client.close(), ['kept']],
  ['a logout that keeps unsent changes', (app: any) => app.client.logout({ unsent: 'keep' }), ['kept', 'kept']],
  ['a logout that discards them', (app: any) => app.client.logout({ unsent: 'discard' }), ['erased', 'erased']],
])("tells a plugin in each tab what %s does to the account's data", async (_, end, expected) => {
  const heard: string[] = []
  const plugin: Plugin = { name: 'files', extend: ({ onEnd }) => onEnd((data) => void heard.push(data)) }
  const app = world({ client: { plugins: [plugin] } })
  await app.device.openTab().collections.tasks.create({ title: 'Unsent' })
  await end(app)
  await expect.poll(() => heard).toEqual(expected)
})

it("shows a plugin's machine and the pull machine to tools", async () => {
  const machine = createMachine({ initial: 'off', states: { off: { on: { press: 'on' } }, on: {} } })
  const actor = createActor(machine).start()
  const app = world({ client: { plugins: [{ name: 'lamp', extend: ({ showMachine }: any) => showMachine(actor) }] } })
  const seen = record(app.client.unstable_machines$)
  await app.tasks.pull()
  actor.send({ type: 'press' })
  expect(seen.at(-1)).toMatchObject([
    { name: 'lamp', machine, state: 'on' },
    { name: 'pull', subject: 'tasks', state: 'idle' },
  ])
  expect(seen.map((machines) => machines[1]?.state)).toContainEqual({ running: 'listing' })
})
