<script lang="ts">
import { describeProblem, type Props } from '../model.js'
import { provideClient, useClient, useOutbox, useProblems, useRow, useRows, useSyncStatus } from './bindings.js'
import Pages from './pages.svelte'

const props: Props = $props()
provideClient(() => props.client)
const client = useClient()
const rows = useRows('tasks', () => ({ where: props.where, orderBy: { title: 'asc' } }))
const selection = useRow('tasks', () => props.selected)
const row = $derived(selection.current)
const outbox = useOutbox(() => props.outboxQuery)
const problems = useProblems(() => props.outboxQuery)
const status = useSyncStatus()
const add = () => client.current?.collections.tasks.create({ title: 'Added', done: false })
const tick = () => row.data && client.current?.collections.tasks.update(row.data, { done: true })
</script>

<p id="state">{rows.current.error?.code ?? (rows.current.provisional ? 'provisional' : rows.current.status)}</p>
<ul>
  {#each rows.current.data ?? [] as item (item.key)}
    <li>{props.label(item)}</li>
  {/each}
</ul>
<p id="row">{row.data ? `${row.data.data.title} ${row.data.sync.status}` : row.status}</p>
<p id="outbox">{outbox.current.data?.map(({ kind }) => kind).join()}</p>
<p id="pending">{status.current.data?.counts.pending}</p>
<button type="button" id="add" onclick={add}>Add</button>
<button type="button" id="tick" onclick={tick}>Tick</button>
<p id="problems">{problems.current.error?.code ?? problems.current.status}</p>
{#each problems.current.data ?? [] as problem (problem.key)}
  <button type="button" class="problem" onclick={() => client.current?.outbox.settle(problem, 'mine')}>
    {describeProblem(problem)}
  </button>
{/each}
{#if props.pageSize !== undefined}
  <Pages pageSize={props.pageSize} />
{/if}
