import type { Meta, StoryObj } from '@storybook/react-vite'
import type { DevtoolsOptions } from 'holdfast/devtools'
import { type ReactNode, useEffect, useRef } from 'react'
import { expect, userEvent } from 'storybook/test'
import { mount, unmount } from 'svelte'
import { createApp } from 'vue'
import { forVue } from './frameworks/bindings.js'
import { ReactTasks } from './frameworks/react-tasks.js'
import SvelteTasks from './frameworks/svelte-tasks.svelte'
import VueTasks from './frameworks/vue-tasks.vue'
import { expectList } from './page.js'
import { ClientProvider } from './stage/apps.js'
import { Panel } from './stage/panel.js'
import type { SceneClient } from './stage/scene.js'
import { useScene } from './stage/use-scene.js'

export default { title: 'Frameworks' } satisfies Meta

const FRAMEWORKS = ['React', 'Vue', 'Svelte']
const PANEL: DevtoolsOptions = { open: ['outbox'] }

function mountVue(target: Element, client: SceneClient): () => void {
  const app = createApp(VueTasks)
  forVue.provideClient(client, app)
  app.mount(target)
  return () => app.unmount()
}

function mountSvelte(target: Element, client: SceneClient): () => void {
  const app = mount(SvelteTasks, { target, props: { client } })
  return () => void unmount(app)
}

function Island({ client, start }: { client: SceneClient; start: typeof mountVue }): ReactNode {
  const target = useRef<HTMLDivElement>(null)
  useEffect(() => start(target.current as Element, client), [client, start])
  return <div className="stack" ref={target} />
}

function SideBySide(): ReactNode {
  const scene = useScene()
  if (!scene) return null
  const { client } = scene
  return (
    <main className="stack">
      <h1>One client, three frameworks</h1>
      <p>A task added in one shows in all three. Press “Sync now” to send it.</p>
      <div className="columns">
        <section className="card">
          <h2>React</h2>
          <ClientProvider client={client}>
            <ReactTasks />
          </ClientProvider>
        </section>
        <section className="card">
          <h2>Vue</h2>
          <Island client={client} start={mountVue} />
        </section>
        <section className="card">
          <h2>Svelte</h2>
          <Island client={client} start={mountSvelte} />
        </section>
      </div>
      <Panel scene={scene} options={PANEL} />
    </main>
  )
}

export const OneClient: StoryObj = {
  render: () => <SideBySide />,
  async play({ canvas, canvasElement }) {
    async function expectEverywhere(authors: string[], status: string): Promise<void> {
      const lines = authors.map((name) => `From ${name} (${status})`)
      for (const name of FRAMEWORKS) await expectList(canvasElement, `Tasks in ${name}`, lines)
    }
    for (const [index, name] of FRAMEWORKS.entries()) {
      await userEvent.type(await canvas.findByLabelText(`New task in ${name}`), `From ${name}{Enter}`)
      await expectEverywhere(FRAMEWORKS.slice(0, index + 1), 'pending')
    }
    const syncNow = canvasElement.querySelector('holdfast-devtools')?.shadowRoot?.querySelector('button')
    await userEvent.click(syncNow as Element)
    await expectEverywhere(FRAMEWORKS, 'confirmed')
  },
}

export const LongTitle: StoryObj = {
  // This is only a test, so the sidebar does not list it.
  tags: ['!dev'],
  render: () => <SideBySide />,
  async play({ canvas, canvasElement }) {
    const title = 'w'.repeat(120)
    await userEvent.click(await canvas.findByLabelText('New task in Vue'))
    await userEvent.paste(title)
    await userEvent.keyboard('{Enter}')
    for (const name of FRAMEWORKS) await expectList(canvasElement, `Tasks in ${name}`, [`${title} (pending)`])
    await expect(canvasElement.scrollWidth).toBe(canvasElement.clientWidth)
  },
}
