import { createBindings as createSvelteBindings } from 'holdfast/svelte'
import { createBindings as createVueBindings } from 'holdfast/vue'
import type { SceneClient } from '../stage/scene.js'

export const forVue = createVueBindings<SceneClient>()
export const forSvelte = createSvelteBindings<SceneClient>()
