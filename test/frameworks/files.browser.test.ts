import { fakeServer, testDevice } from 'holdfast/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import type { Mount } from './model.js'
import { collectionsOn, type Props } from './photo-model.js'
import { mountReactPhoto } from './react/mount.js'
import { mountSveltePhoto } from './svelte/mount.svelte.js'
import { mountVuePhoto } from './vue/mount.js'

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 10 })
const photo = (text: string, type = 'image/png') => ({ files: { photo: new Blob([text], { type }) } })
const contentAt = (url: string) =>
  /^(blob|data):/.test(url)
    ? fetch(url).then(
        (response) => response.text(),
        () => 'revoked',
      )
    : url

describe.each([
  ['React', mountReactPhoto],
  ['Vue', mountVuePhoto],
  ['Svelte', mountSveltePhoto],
])('useFileUrl in %s', (_, mount: Mount<Props>) => {
  function showPhoto() {
    const server = fakeServer({ changes: false })
    const network = { isUp: true }
    const download = async () => (network.isUp ? new Response('remote') : Promise.reject(new TypeError('Offline.')))
    const http = {
      ...server.http,
      fetch: (url: any, init: any) => (String(url).endsWith('.png') ? download() : server.fetch(url, init)),
    }
    const { client, close } = testDevice({ collections: collectionsOn(server), http })
    onTestFinished(close)
    const target = document.body.appendChild(document.createElement('div'))
    const app = mount(target, { client, row: undefined })
    onTestFinished(() => target.remove())
    const shown = () => target.textContent!
    const select = (row: string) => app.update({ client, row })
    return {
      server,
      network,
      client,
      tasks: client.collections.tasks,
      app,
      shown,
      select,
      content: () => contentAt(shown()),
    }
  }

  test('keeps the URL while the file is the same, and revokes it when that is replaced, removed or unmounted', async () => {
    const { tasks, app, shown, select, content } = showPhoto()
    const { key } = await tasks.create({ title: 'Leak' }, photo('first'))
    await select(key)
    await eventually(content).toBe('first')
    const first = shown()
    await tasks.update(key, { title: 'Drip' })
    await tasks.readFile(key, 'photo')
    expect(shown()).toBe(first)

    await tasks.update(key, {}, photo('second'))
    await eventually(content).toBe('second')
    const second = shown()
    await tasks.update(key, {}, { files: { photo: null } })
    await eventually(shown).toBe('ready')
    await tasks.update(key, {}, photo('third'))
    await eventually(content).toBe('third')
    const third = shown()
    app.unmount()
    await eventually(() => Promise.all([first, second, third].map(contentAt))).toEqual([
      'revoked',
      'revoked',
      'revoked',
    ])
  })

  test('shows a failed download, tries again when the network returns, and revokes the URL at logout', async () => {
    const { server, network, client, tasks, app, shown, select, content } = showPhoto()
    onTestFinished(app.unmount)
    server.collection('tasks').create({ title: 'Leak', photo: '/1.png' })
    await tasks.pull()
    network.isUp = false
    await select((await tasks.get({ id: 1 }))!.key)
    await eventually(shown).toBe('request-failed')
    network.isUp = true
    dispatchEvent(new Event('online'))
    await eventually(content).toBe('remote')
    const url = shown()
    await client.logout()
    await eventually(shown).toBe('closed')
    expect(await contentAt(url)).toBe('revoked')
  })

  test("gives no file a URL at which it could run a script with the app's origin", async () => {
    const { tasks, app, shown, select, content } = showPhoto()
    onTestFinished(app.unmount)
    await select((await tasks.create({ title: 'Drawing' }, photo('<svg/>', 'image/svg+xml'))).key)
    await eventually(content).toBe('<svg/>')
    expect(shown()).toMatch(/^data:image\/svg\+xml,/)
    await select((await tasks.create({ title: 'Page' }, photo('<p>', 'text/html'))).key)
    await eventually(content).toBe('<p>')
    expect((await fetch(shown())).headers.get('content-type')).toBe('application/octet-stream')
  })
})
