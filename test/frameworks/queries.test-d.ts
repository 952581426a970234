// Checked by the compiler, in `npm run typecheck`. Nothing here runs.
import type { Query, Row } from 'holdfast'
import { createBindings as forReact, type Live } from 'holdfast/react'
import { createBindings as forSvelte } from 'holdfast/svelte'
import { createBindings as forVue } from 'holdfast/vue'
import { expectTypeOf } from 'vitest'
import { computed, ref } from 'vue'
import type { Finding, FindingClient, Site } from './report-model.js'

const react = forReact<FindingClient | undefined>()
const vue = forVue<FindingClient>()
const svelte = forSvelte<FindingClient>()

export function useIncludes(): void {
  type WithSite = { siteId: Row<Site> | undefined }
  const rows = react.useRows('findings', { where: { 'siteId.name': 'North' }, include: { siteId: true } })
  expectTypeOf(rows.data![0]!.related).toEqualTypeOf<WithSite>()

  const inVue = vue.useRows('sites', () => ({ include: { all: { from: 'findings', by: 'siteId', count: true } } }))
  expectTypeOf(inVue.value.data![0]!.related).toEqualTypeOf<{ all: number }>()
  const fromRef = vue.useRows(
    'findings',
    computed(() => ({ include: { siteId: true } }) as const),
  )
  expectTypeOf(fromRef.value.data![0]!.related).toEqualTypeOf<WithSite>()

  const inSvelte = svelte.useRows('sites', () => ({
    include: { all: { from: 'findings', by: 'siteId', orderBy: { cost: 'asc' }, include: { siteId: true } } },
  }))
  expectTypeOf(inSvelte.current.data![0]!.related.all[0]!.related).toEqualTypeOf<WithSite>()

  // @ts-expect-error A finding's text is not a reference.
  react.useRows('findings', { include: { siteId: true, text: true } })
  // @ts-expect-error A finding's text is not a reference.
  vue.useRows('findings', () => ({ include: { siteId: true, text: true } }))
  // @ts-expect-error A finding has no name.
  svelte.useRows('sites', () => ({ include: { all: { from: 'findings', by: 'siteId', where: { name: 'A' } } } }))
}

export function useCounts(): void {
  const where = { 'siteId.name': 'North' }
  expectTypeOf(react.useCount('findings')).toEqualTypeOf<Live<number>>()
  expectTypeOf(vue.useCount('findings', ref({ where })).value).toEqualTypeOf<Live<number>>()
  expectTypeOf(svelte.useCount('findings', () => ({ where, search: 'a' })).current).toEqualTypeOf<Live<number>>()

  // @ts-expect-error A site has no title.
  react.useCount('findings', { where: { cost: 1, 'siteId.title': 'A' } })
  // @ts-expect-error A site has no title.
  vue.useCount('findings', () => ({ where: { 'siteId.title': 'A' } }))
  // @ts-expect-error There is no such collection.
  svelte.useCount('notes')
}

export function useAggregates(): void {
  const inReact = react.useAggregate('findings', { groupBy: ['siteId.name'], sum: ['cost'] }).data![0]!
  expectTypeOf(inReact.group).toEqualTypeOf<{ 'siteId.name': string | null }>()
  const inVue = vue.useAggregate('findings', () => ({ sum: ['cost'] })).value.data![0]!
  expectTypeOf(inVue.sum).toEqualTypeOf<{ cost: number }>()
  const inSvelte = svelte.useAggregate('findings', () => ({ min: ['text'], max: ['cost'] })).current.data![0]!
  expectTypeOf(inSvelte.max).toEqualTypeOf<{ cost: number | null }>()

  // @ts-expect-error Only numbers add up.
  react.useAggregate('findings', { sum: ['text'] })
  // @ts-expect-error There is no such field.
  vue.useAggregate('findings', () => ({ groupBy: ['cost', 'title'] }))
  // @ts-expect-error There is no such field.
  svelte.useAggregate('sites', () => ({ max: ['cost'] }))
}

export function usePagersThroughReferences(): void {
  react.usePager('findings', { where: { 'siteId.name': 'North' }, pageSize: 5 })
  vue.usePager('findings', () => ({ orderBy: { 'siteId.name': 'asc' } }))
  // @ts-expect-error A site has no title.
  svelte.usePager('findings', () => ({ orderBy: { 'siteId.title': 'asc' } }))
}

/** These compiled before the hooks knew about references, and must keep compiling. */
export function useAsInTheFirstRelease<N extends 'sites' | 'findings'>(name: N, query: Query<Finding>): void {
  expectTypeOf(react.useRows('findings', query)).toEqualTypeOf<Live<Row<Finding>[]>>()
  expectTypeOf(react.useRows<'findings'>('findings', query)).toEqualTypeOf<Live<Row<Finding>[]>>()
  expectTypeOf(vue.useRows('findings', ref(query)).value).toEqualTypeOf<Live<Row<Finding>[]>>()
  expectTypeOf(svelte.useRows('findings', () => query).current).toEqualTypeOf<Live<Row<Finding>[]>>()
  react.useRows(name, { limit: 1 }).data?.map(({ key }) => key)
  react.usePager(name, { pageSize: 1 })
  react.usePager('findings', { where: query.where, orderBy: query.orderBy })
  forReact<any>().useRows('anything', { where: {}, limit: 1 })
}
