<script lang="ts">
import { usePager } from './bindings.js'

const { pageSize }: { pageSize: number } = $props()
const pager = usePager('tasks', () => ({ pageSize }))
</script>

<button type="button" id="pager" onclick={() => pager.current.append()}>
  {pager.current.error?.code ?? pager.current.data?.rows.map(({ data }) => data.title).join()}
</button>
