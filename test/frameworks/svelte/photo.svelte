<script lang="ts">
import { createBindings } from 'holdfast/svelte'
import type { PhotoClient, Props } from '../photo-model.js'

const { provideClient, useFileUrl } = createBindings<PhotoClient>()

const props: Props = $props()
provideClient(() => props.client)
const url = useFileUrl('tasks', () => props.row, 'photo')
</script>

<p>{url.current.data ?? url.current.error?.code ?? url.current.status}</p>
