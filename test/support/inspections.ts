import { collection } from 'holdfast'
import { fullText } from 'holdfast/search'
import { fakeServer, testDevice, virtualClock } from 'holdfast/testing'
import { onTestFinished } from 'vitest'
import { z } from 'zod'

const Site = z.object({ name: z.string(), address: z.object({ city: z.string().optional() }).optional() })
const Inspection = z.object({
  title: z.string(),
  siteId: z.string().nullish(),
  tags: z.array(z.string()).default([]),
  extra: z.any().optional(),
})
const Finding = z.object({
  text: z.string(),
  inspectionId: z.string().optional(),
  open: z.boolean().default(true),
  cost: z.number().optional(),
  parts: z.array(z.object({ name: z.string(), count: z.number() })).optional(),
})

type Overrides = Partial<Record<'sites' | 'tags' | 'inspections' | 'findings', object>>

/** Sites, inspections with tags, and findings, on a device that sends only when asked. */
export function inspections(overrides: Overrides = {}, client: object = {}) {
  const clock = virtualClock()
  const server = fakeServer({ clock })
  const declare = (name: keyof Overrides, options: object, given: Overrides) =>
    collection<any>({ schema: Site, remote: server.remote(name), ...options, ...given[name] })
  const collectionsWith = (given = overrides) => ({
    sites: declare('sites', { collate: ['name'] }, given),
    tags: declare('tags', {}, given),
    inspections: declare('inspections', { schema: Inspection, refs: { siteId: 'sites', tags: 'tags' } }, given),
    findings: declare(
      'findings',
      { schema: Finding, refs: { inspectionId: 'inspections' }, search: fullText(['text', 'parts.*.name']) },
      given,
    ),
  })
  const device = testDevice({ collections: collectionsWith(), http: server.http, now: clock.now, ...client })
  onTestFinished(device.close)
  const of = (name: keyof Overrides): any => device.client.collections[name]

  return {
    clock,
    server,
    device,
    collectionsWith,
    of,
    /** Creates rows one after the other, and returns their keys. */
    async add(name: keyof Overrides, ...rows: object[]): Promise<string[]> {
      const keys: string[] = []
      for (const row of rows) keys.push((await of(name).create(row)).key)
      return keys
    },
    /** The name, title or text of each row that a query finds. */
    labels: async (name: keyof Overrides, query?: object): Promise<string[]> =>
      (await of(name).find(query)).map(labelOf),
  }
}

export const labelOf = ({ data }: any): string => data.name ?? data.title ?? data.text
