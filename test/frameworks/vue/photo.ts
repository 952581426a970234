import { createBindings } from 'holdfast/vue'
import { defineComponent, h } from 'vue'
import type { PhotoClient, Props } from '../photo-model.js'

const { provideClient, useFileUrl } = createBindings<PhotoClient>()

const Screen = defineComponent(
  (props: Pick<Props, 'row'>) => {
    const url = useFileUrl('tasks', () => props.row, 'photo')
    return () => h('p', url.value.data ?? url.value.error?.code ?? url.value.status)
  },
  { props: ['row'] },
)

export const Photo = defineComponent(
  (props: Props) => {
    provideClient(() => props.client)
    return () => h(Screen, { row: props.row })
  },
  { props: ['client', 'row'] },
)
