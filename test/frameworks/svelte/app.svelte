<script lang="ts">
import type { Props } from '../model.js'
import { provideClient, useClient, useOutbox, useRow, useRows, useSyncStatus } from './bindings.js'
import Pages from './pages.svelte'

const props: Props = $props()
provideClient(() => props.client)
const client = useClient()
const rows = useRows('tasks', () => ({ where: props.where, orderBy: { title: 'asc' } }))
const selection = useRow('tasks', () => props.selected)
const row = $derived(selection.current)
const outbox = useOutbox()
const status = useSyncStatus()
const add = () => client.current?.collections.tasks.create({ title: 'Added', done: false })
</script>

<p id="state">{rows.current.error?.code ?? rows.current.status}</p>
<ul>
  {#each rows.current.data ?? [] as item (item.key)}
    <li>{props.label(item)}</li>
  {/each}
</ul>
<p id="row">{row.data ? `${row.data.data.title} ${row.data.sync.status}` : row.status}</p>
<p id="outbox">{outbox.current.data?.map(({ kind }) => kind).join()}</p>
<p id="pending">{status.current.data?.counts.pending}</p>
<button type="button" id="add" onclick={add}>Add</button>
{#if props.pageSize !== undefined}
  <Pages pageSize={props.pageSize} />
{/if}
