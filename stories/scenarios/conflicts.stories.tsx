import type { Meta } from '@storybook/react-vite'
import { scenario } from '../stage/scenario.js'
import type { Scene } from '../stage/scene.js'
import type { Step } from '../stage/stage.js'
import { oldest, sync } from './steps.js'

export default { title: 'Scenarios/Conflicts' } satisfies Meta

const seed = [{ title: 'Buy milk' }]

async function pulled({ tasks }: Scene): Promise<string> {
  await tasks.pull()
  return (await tasks.get({ id: 1 }))?.key ?? ''
}

const rename: Step = {
  label: 'Rename the task to “Buy oat milk”',
  run: async (scene) => scene.tasks.update(await pulled(scene), { title: 'Buy oat milk' }),
  app: ['Buy oat milk (pending)'],
}

const colleague = (does: string, change: object): Step => ({
  label: `Meanwhile a colleague ${does}`,
  run: ({ server }) => server.collection('tasks').update(1, change),
})
const colleagueRenames = colleague('renames it to “Buy cream”', { title: 'Buy cream' })

const agreed = (row: string): Partial<Step> => ({ app: [`${row} (confirmed)`], server: [row] })

export const ServerWins = scenario({
  about: "The server's copy stands, and the local edit is dropped.",
  seed,
  conflict: 'server-wins',
  steps: [rename, colleagueRenames, { label: 'Sync', run: sync, ...agreed('Buy cream'), lit: 'discarded' }],
})

export const LastWriteWins = scenario({
  about: "The local edit is sent again on the colleague's version, so the order of arrival decides.",
  seed,
  conflict: 'last-write-wins',
  steps: [rename, colleagueRenames, { label: 'Sync', run: sync, ...agreed('Buy oat milk'), lit: 'confirmed' }],
})

export const MergeFields = scenario({
  about: 'The two edits touch different fields, so both are kept. This is the default.',
  seed,
  conflict: 'merge-fields',
  steps: [
    rename,
    colleague('adds a note', { note: 'two litres' }),
    {
      label: 'Sync',
      run: sync,
      ...agreed('Buy oat milk · two litres'),
      network: ['GET /tasks → 200', 'PATCH /tasks/1 → 412', 'GET /tasks/1 → 200', 'PATCH /tasks/1 → 200'],
      lit: 'confirmed',
    },
  ],
})

export const Replay = scenario({
  about: "A conditional action is applied again to the colleague's copy, so neither like is lost.",
  seed,
  conflict: 'replay',
  steps: [
    {
      label: 'Like the task',
      run: async (scene) => scene.tasks.run('like', await pulled(scene)),
      app: ['Buy milk · ♥ 1 (pending)'],
    },
    colleague('likes it too', { likes: 1 }),
    { label: 'Sync', run: sync, ...agreed('Buy milk · ♥ 2'), lit: 'confirmed' },
  ],
})

export const Manual = scenario({
  about: 'Base, mine and theirs are kept until the user chooses. After step 3 you can also choose in the panel.',
  seed,
  conflict: 'manual',
  steps: [
    rename,
    colleagueRenames,
    { label: 'Sync', run: sync, app: ['Buy oat milk (conflict)'], server: ['Buy cream'], lit: 'conflict.version' },
    {
      label: 'The user writes a third title',
      async run(scene) {
        await scene.client.outbox.resolve(await oldest(scene), { data: { title: 'Buy oat cream' } })
        await sync(scene)
      },
      ...agreed('Buy oat cream'),
      lit: 'confirmed',
    },
  ],
})

export const OwnFunction = scenario({
  about: 'The app merges the two sides with a function of its own.',
  seed,
  conflict: ({ mine, theirs }) => (mine && theirs ? { ...mine, note: `or: ${theirs.title}` } : 'manual'),
  steps: [
    rename,
    colleagueRenames,
    { label: 'Sync', run: sync, ...agreed('Buy oat milk · or: Buy cream'), lit: 'confirmed' },
  ],
})
