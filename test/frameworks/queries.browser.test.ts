import { fakeServer, testDevice } from 'holdfast/testing'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import type { Mount } from './model.js'
import { mountReactReport } from './react/mount.js'
import { collectionsOn, type Props } from './report-model.js'
import { mountSvelteReport } from './svelte/mount.svelte.js'
import { mountVueReport } from './vue/mount.js'

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 10 })

describe.each([
  ['React', mountReactReport],
  ['Vue', mountVueReport],
  ['Svelte', mountSvelteReport],
])('%s', (_, mount: Mount<Props>) => {
  /** Shows a report of three findings. Its lines are the findings, their count, and each site's total cost. */
  async function showReport() {
    const server = fakeServer({ changes: false })
    const { client, close } = testDevice({ collections: collectionsOn(server), http: server.http })
    onTestFinished(close)
    const { sites, findings } = client.collections
    const north = (await sites.create({ name: 'North' })).key
    const south = (await sites.create({ name: 'South' })).key
    await findings.create({ text: 'Crack', cost: 5, siteId: north })
    await findings.create({ text: 'Rust', cost: 1, siteId: south })
    const leak = (await findings.create({ text: 'Leak', cost: 20, siteId: north })).key

    const target = document.body.appendChild(document.createElement('div'))
    let props: Props = { client, search: '', minCost: 0 }
    const app = mount(target, props)
    onTestFinished(() => {
      app.unmount()
      target.remove()
    })
    const lines = () => [...target.querySelectorAll('p')].map((line) => line.textContent)
    expect(lines()).toEqual(['loading', 'loading', 'loading'])
    await eventually(lines).toEqual(['Crack at North,Leak at North,Rust at South', '3', 'North 25,South 1'])

    function update(change: Partial<Props>) {
      props = { ...props, ...change }
      return app.update(props)
    }
    return { client, sites, findings, north, leak, lines, update }
  }

  test('keeps included rows, a count and an aggregate up to date with writes to either collection', async () => {
    const { sites, findings, north, leak, lines } = await showReport()
    await sites.update(north, { name: 'West' })
    await eventually(lines).toEqual(['Crack at West,Leak at West,Rust at South', '3', 'South 1,West 25'])
    await findings.delete(leak)
    await eventually(lines).toEqual(['Crack at West,Rust at South', '2', 'South 1,West 5'])
  })

  test('follows a search and a filter as they change, down to no match', async () => {
    const { lines, update } = await showReport()
    await update({ search: 'lea', minCost: 2 })
    await eventually(lines).toEqual(['Leak at North', '1', 'North 25'])
    await update({ search: 'flood', minCost: 100 })
    await eventually(lines).toEqual(['', '0', ''])
  })

  test('does not restart a count or an aggregate for an equal query', async () => {
    const { findings, lines, update } = await showReport()
    const spies = [vi.spyOn(findings, 'watchCount'), vi.spyOn(findings, 'watchAggregate')]
    const before = lines()
    await update({})
    expect(lines()).toEqual(before)
    for (const spy of spies) expect(spy).not.toHaveBeenCalled()
  })

  test('reports a query that is refused, and takes the numbers away on sign-out', async () => {
    const { client, lines, update } = await showReport()
    await update({ search: 'far too long '.repeat(1000) })
    await eventually(lines).toEqual(['limit-exceeded', 'limit-exceeded', 'North 25,South 1'])
    await update({ search: 'rust' })
    await eventually(lines).toEqual(['Rust at South', '1', 'North 25,South 1'])
    await client.logout({ unsent: 'discard' })
    await eventually(lines).toEqual(['closed', 'closed', 'closed'])
  })
})
