import type { Meta } from '@storybook/react-vite'
import { expect } from 'storybook/test'
import { PagedApp } from '../stage/apps.js'
import { scenario } from '../stage/scenario.js'
import type { Scene } from '../stage/scene.js'

export default { title: 'Scenarios/Reading' } satisfies Meta

const titles = ['Buy milk', 'Pack the books', 'Water the plants', 'Return the keys']
const listed = (count: number): string[] => titles.slice(0, count).map((title) => `${title} (confirmed)`)

/** The pager belongs to the app, so a step reaches it as the user does. */
function press(label: string): void {
  const button = [...document.querySelectorAll('button')].find(({ textContent }) => textContent === label)
  if (!button) throw new Error(`The app has no button “${label}” now.`)
  button.click()
}

export const FailedAppend = scenario({
  about: 'A page that fails leaves the loaded rows in place, and is not asked for again until retry().',
  seed: titles.map((title) => ({ title })),
  App: PagedApp,
  panel: { machine: 'remoteMediator', open: ['machines'] },
  steps: [
    { label: 'The first page loads by itself', run() {}, app: listed(2), says: 'Load more', lit: 'idle' },
    {
      label: 'Load more, and the server answers 500',
      run({ server }) {
        server.answer({ status: 500 })
        press('Load more')
      },
      says: 'The next page could not be loaded.',
      app: listed(2),
      lit: 'idle',
    },
    {
      label: 'Try again, on a slow network',
      async run({ server, clock }) {
        const held = server.holdResponse()
        press('Try again')
        await held.reached
        void clock.sleep(1_000).then(held.release)
      },
      app: listed(2),
      lit: 'appending',
    },
    {
      label: 'The page arrives',
      run: ({ clock }) => clock.advance(1_000),
      says: 'That is all.',
      app: listed(4),
      network: ['GET /tasks → 200', 'GET /tasks → 500', 'GET /tasks → 200'],
      lit: 'idle',
    },
  ],
})

/** Reads the task through the HTTP cache. */
async function read({ client, cache }: Scene, title: string, conditionalHits: number): Promise<void> {
  const response = await client.fetch('/tasks/1')
  await expect([response.status, (await response.json()).title]).toEqual([200, title])
  await expect(cache.stats()).toMatchObject({ conditionalHits })
}

export const CacheRevalidation = scenario({
  about: 'The HTTP cache asks with If-None-Match. While the task is unchanged, its body is not downloaded again.',
  seed: [{ title: 'Buy milk' }],
  App: () => <p className="faint">Calls client.fetch('/tasks/1'), and gets a 200 with the task each time.</p>,
  panel: { open: ['caches'] },
  steps: [
    { label: 'Fetch the task', run: (scene) => read(scene, 'Buy milk', 0) },
    { label: 'Fetch it again', run: (scene) => read(scene, 'Buy milk', 1) },
    {
      label: 'Fetch it after a colleague has renamed it',
      run(scene) {
        scene.server.collection('tasks').update(1, { title: 'Buy cream' })
        return read(scene, 'Buy cream', 1)
      },
      network: ['GET /tasks/1 → 200', 'GET /tasks/1 → 304', 'GET /tasks/1 → 200'],
    },
  ],
})
