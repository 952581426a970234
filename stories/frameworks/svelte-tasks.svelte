<script lang="ts">
import type { SceneClient } from '../stage/scene.js'
import { forSvelte } from './bindings.js'

const { client }: { client: SceneClient } = $props()
forSvelte.provideClient(() => client)
const rows = forSvelte.useRows('tasks')
let title = $state('')

function add(event: SubmitEvent): void {
  event.preventDefault()
  void client.collections.tasks.create({ title })
  title = ''
}
</script>

<form class="row" onsubmit={add}>
  <input bind:value={title} aria-label="New task in Svelte" required />
  <button type="submit">Add</button>
</form>
<ul class="rows" aria-label="Tasks in Svelte">
  {#each rows.current.data ?? [] as { key, data, sync } (key)}
    <li>{data.title} <small>({sync.status})</small></li>
  {/each}
</ul>
