<script lang="ts">
import { createBindings } from 'holdfast/svelte'
import { describeFinding, describeTotal, type FindingClient, type Props } from '../report-model.js'

const { provideClient, useRows, useCount, useAggregate } = createBindings<FindingClient>()

const props: Props = $props()
provideClient(() => props.client)
const rows = useRows('findings', () => ({ search: props.search, orderBy: { text: 'asc' }, include: { siteId: true } }))
const count = useCount('findings', () => ({ search: props.search }))
const totals = useAggregate('findings', () => ({
  where: { cost: { gte: props.minCost } },
  groupBy: ['siteId.name'],
  sum: ['cost'],
}))
</script>

<p>{rows.current.error?.code ?? rows.current.data?.map(describeFinding).join() ?? rows.current.status}</p>
<p>{count.current.error?.code ?? count.current.data ?? count.current.status}</p>
<p>{totals.current.error?.code ?? totals.current.data?.map(describeTotal).join() ?? totals.current.status}</p>
