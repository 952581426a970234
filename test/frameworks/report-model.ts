import { type Client, collection, type Row } from 'holdfast'
import { fullText } from 'holdfast/search'
import type { FakeServer } from 'holdfast/testing'
import { z } from 'zod'

const Site = z.object({ name: z.string() })
const Finding = z.object({ text: z.string(), cost: z.number(), siteId: z.string() })
export type Site = z.infer<typeof Site>
export type Finding = z.infer<typeof Finding>

export const collectionsOn = (server: FakeServer) => ({
  sites: collection({ schema: Site, remote: server.remote('sites') }),
  findings: collection({
    schema: Finding,
    remote: server.remote('findings'),
    refs: { siteId: 'sites' },
    search: fullText(['text']),
  }),
})
export type FindingClient = Client<ReturnType<typeof collectionsOn>>

/** What the same report takes in each framework. */
export interface Props {
  client: FindingClient
  /** Narrows the list and its count. */
  search: string
  /** Narrows the totals. */
  minCost: number
}

/** A finding and its site in one line. */
export function describeFinding(row: { data: Finding; related: { siteId: Row<Site> | undefined } }): string {
  return `${row.data.text} at ${row.related.siteId?.data.name}`
}

/** A site's total in one line. */
export function describeTotal(total: { group: { 'siteId.name': string | null }; sum: { cost: number } }): string {
  return `${total.group['siteId.name']} ${total.sum.cost}`
}
