import type { Meta } from '@storybook/react-vite'
import type { Outbox, Row } from 'holdfast'
import { FormApp } from '../stage/form-app.js'
import { scenario } from '../stage/scenario.js'
import type { Scene, Task } from '../stage/scene.js'
import type { Script, Step } from '../stage/stage.js'
import { firstProblem, shownTask, sync, withLastStep } from './steps.js'

export default { title: 'Scenarios/Conflicts' } satisfies Meta

const seed = [{ title: 'Buy milk' }]

async function pulled(scene: Scene): Promise<Row<Task>> {
  await scene.tasks.pull()
  return shownTask(scene)
}

/** The step in which the user settles the row. */
const decide = (label: string, choice: Parameters<Outbox['settle']>[1]): Step => ({
  label,
  async run(scene) {
    await scene.client.outbox.settle(await firstProblem(scene), choice)
    await sync(scene)
  },
})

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

const manual: Script = {
  about: 'Base, mine and theirs are kept until the user chooses. After step 3 you can also choose in the panel.',
  seed,
  conflict: 'manual',
  steps: [
    rename,
    colleagueRenames,
    { label: 'Sync', run: sync, app: ['Buy oat milk (conflict)'], server: ['Buy cream'], lit: 'conflict.version' },
    {
      ...decide('The user writes a third title', { data: { title: 'Buy oat cream' } }),
      ...agreed('Buy oat cream'),
      lit: 'confirmed',
    },
  ],
}

export const Manual = scenario(manual)

export const ManualDecidedInThePanel = {
  ...scenario(
    withLastStep(manual, {
      panelButtons: ['Keep mine'],
      says: 'You have already decided in the panel. So step 4 has only synced.',
      ...agreed('Buy oat milk'),
    }),
  ),
  // This is only a test, so the sidebar does not list it.
  tags: ['!dev'],
}

export const OneDecisionForTheRow = scenario({
  about:
    'Two writes are queued for one task. The user is asked once, and only about the field that both sides changed.',
  seed,
  steps: [
    rename,
    colleagueRenames,
    { label: 'Sync', run: sync, app: ['Buy oat milk (conflict)'], lit: 'conflict.version' },
    {
      label: 'Rename it again, and add a note',
      run: async (scene) => scene.tasks.update(await shownTask(scene), { title: 'Buy soy milk', note: 'two litres' }),
      app: ['Buy soy milk · two litres (conflict)'],
      says: 'Contested: title. Yours is “Buy soy milk · two litres”, and theirs is “Buy cream”.',
    },
    {
      ...decide('The user takes their title, and keeps the note', 'keep-uncontested'),
      ...agreed('Buy cream · two litres'),
    },
  ],
})

export const OpenForm = scenario({
  about:
    "The form saves on the Row that it was opened with, so a colleague's edit that arrives meanwhile is not overwritten.",
  seed,
  App: FormApp,
  steps: [
    {
      label: 'The user opens a form on the task',
      run: async (scene) => scene.form$.next(await pulled(scene)),
      says: 'The form was opened on “Buy milk”.',
    },
    colleagueRenames,
    {
      label: 'A pull brings their title, while the form stays open',
      run: ({ tasks }) => tasks.pull(),
      app: ['Buy cream (confirmed)'],
      says: 'The form was opened on “Buy milk”.',
    },
    {
      label: 'The user saves “Buy oat milk”',
      async run(scene) {
        await scene.tasks.update(scene.form$.value as Row<Task>, { title: 'Buy oat milk' })
        scene.form$.next(undefined)
        await sync(scene)
      },
      app: ['Buy oat milk (conflict)'],
      server: ['Buy cream'],
      says: 'Contested: title. Yours is “Buy oat milk”, and theirs is “Buy cream”.',
      lit: 'conflict.version',
    },
    { ...decide('The user keeps their own title', 'mine'), ...agreed('Buy oat milk'), lit: 'confirmed' },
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
