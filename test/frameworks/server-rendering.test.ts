import { createElement } from 'react'
import { renderToString } from 'react-dom/server'
import { Observable } from 'rxjs'
import { render } from 'svelte/server'
import { describe, expect, test, vi } from 'vitest'
import { createSSRApp } from 'vue'
import { renderToString as renderVue } from 'vue/server-renderer'
import type { Props, TaskClient } from './model.js'
import { App as ReactApp, Screen as ReactScreen } from './react/app.js'
import SvelteApp from './svelte/app.svelte'
import SveltePages from './svelte/pages.svelte'
import VueApp from './vue/app.vue'
import VueScreen from './vue/task-screen.vue'

const props: Props = { client: undefined, where: {}, selected: 'key', pageSize: 2, label: () => '' }

describe.each([
  {
    name: 'React',
    app: async (props: Props) => renderToString(createElement(ReactApp, props)),
    orphan: async () => renderToString(createElement(ReactScreen, props)),
  },
  {
    name: 'Vue',
    app: (props: Props) => renderVue(createSSRApp(VueApp, { ...props })),
    orphan: () => renderVue(createSSRApp(VueScreen, { ...props })),
  },
  {
    name: 'Svelte',
    app: async (props: Props) => render(SvelteApp, { props }).body,
    orphan: async () => render(SveltePages, { props: { pageSize: 2 } }).body,
  },
])('$name on a server', ({ app, orphan }) => {
  test('renders the loading state without a client', async () => {
    expect(await app(props)).toContain('<p id="state">loading</p>')
  })

  test('asks nothing of a client that it is given', async () => {
    const used = vi.fn()
    const tasks = { watch: used, watchRow: used, pager: used }
    const client = {
      collections: { tasks },
      outbox: { watch: used, watchProblems: used },
      status$: new Observable(used),
    }
    expect(await app({ ...props, client: client as unknown as TaskClient })).toContain('<p id="state">loading</p>')
    expect(used).not.toHaveBeenCalled()
  })

  test('names the fix when no client is provided', async () => {
    await expect(orphan()).rejects.toMatchObject({
      code: 'invalid-config',
      message: expect.stringMatching(/ClientProvider|provideClient/),
    })
  })
})
