import type { Meta } from '@storybook/react-vite'
import { scenario } from '../stage/scenario.js'
import type { Script, Step } from '../stage/stage.js'
import { addTask, firstProblem, shownTask, sync, withLastStep } from './steps.js'

export default { title: 'Scenarios/Failures' } satisfies Meta

const loseTheAnswer: Step = {
  label: 'The server saves it, and its answer is lost',
  run({ server, client }) {
    server.loseResponse({ match: 'POST' })
    return client.sync()
  },
  server: ['Buy milk'],
}
const delivered = { app: ['Buy milk (confirmed)'], server: ['Buy milk'], lit: 'confirmed' }

export const LostResponse = scenario({
  about: 'The retry carries the same idempotency key, so the server replays its answer and makes no second row.',
  steps: [
    addTask('Buy milk'),
    { ...loseTheAnswer, app: ['Buy milk (pending)'], lit: 'pending.backingOff' },
    { label: 'Send it again', run: sync, ...delivered },
  ],
})

export const UnknownOutcome = scenario({
  about: 'This API has no idempotency keys. A retry could make a second row, so holdfast asks and does not guess.',
  server: { idempotency: false },
  steps: [
    addTask('Buy milk'),
    { ...loseTheAnswer, app: ['Buy milk (conflict)'], lit: 'conflict.outcomeUnknown' },
    { label: 'Sync again: nothing is sent', run: sync, server: ['Buy milk'], lit: 'conflict.outcomeUnknown' },
    {
      label: "The user recognises the server's row, and adopts it",
      run: async (scene) => scene.client.outbox.settle(await firstProblem(scene), { adopt: 1 }),
      ...delivered,
    },
  ],
})

export const ExpiredToken = scenario({
  about: 'The token has expired and cannot be refreshed. The write waits for the user to sign in.',
  canRefresh: false,
  steps: [
    addTask('Buy milk'),
    {
      label: 'The token expires before the write is sent',
      run({ server, client }) {
        server.auth.headers(client.account)
        server.expireTokens()
        return client.sync()
      },
      app: ['Buy milk (waiting-auth)'],
      network: ['POST /tasks → 401'],
      lit: 'waitingAuth',
    },
    {
      label: 'The user signs in',
      async run({ server, client }) {
        await server.auth.refresh(client.account)
        await client.resumeAuth()
        await client.sync()
      },
      ...delivered,
    },
  ],
})

export const RateLimit = scenario({
  about: "The server's Retry-After holds back every request, even when the user asks for a sync.",
  panel: { machine: 'drain' },
  steps: [
    { ...addTask('Buy milk'), lit: undefined },
    {
      label: 'The server answers 429, with Retry-After: 30',
      run({ server, client }) {
        server.answer({ status: 429, headers: { 'retry-after': '30' } }, { match: 'POST' })
        return client.sync()
      },
      lit: 'running.resting.held',
    },
    {
      label: 'Sync after 10 seconds: nothing is sent',
      run({ clock, client }) {
        clock.advance(10_000)
        return client.sync()
      },
      network: ['POST /tasks → 429'],
      lit: 'running.resting.held',
    },
    {
      label: 'Sync after 30 seconds',
      run({ clock, client }) {
        clock.advance(20_000)
        return client.sync()
      },
      ...delivered,
      network: ['POST /tasks → 429', 'POST /tasks → 201'],
      lit: 'running.resting.idle',
    },
  ],
})

const rejection: Script = {
  about: "A refused write keeps the user's data and the server's reason, until the user corrects or discards it.",
  server: { validate: ({ row }) => (row.title.length < 5 ? 'A title needs five letters or more.' : undefined) },
  steps: [
    addTask('Milk'),
    {
      label: 'The server answers 422',
      run: sync,
      app: ['Milk (permanent-failure)'],
      server: [],
      lit: 'permanentFailure',
    },
    {
      label: 'The user corrects the title',
      async run(scene) {
        await scene.tasks.update(await shownTask(scene), { title: 'Buy milk' })
        await sync(scene)
      },
      ...delivered,
    },
  ],
}

export const Rejection = scenario(rejection)

export const RejectionDiscardedInThePanel = {
  ...scenario(
    withLastStep(rejection, {
      panelButtons: ['Discard', 'Discard for good'],
      says: 'You have discarded the task in the panel. So step 3 has only synced.',
      app: [],
      server: [],
      lit: 'discarded',
    }),
  ),
  // This is only a test, so the sidebar does not list it.
  tags: ['!dev'],
}
