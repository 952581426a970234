import { createBindings } from 'holdfast/react'
import { StrictMode } from 'react'
import type { PhotoClient, Props } from '../photo-model.js'

const { ClientProvider, useFileUrl } = createBindings<PhotoClient>()

function Screen({ row }: Props) {
  const url = useFileUrl('tasks', row, 'photo')
  return <p>{url.data ?? url.error?.code ?? url.status}</p>
}

export const Photo = (props: Props) => (
  <StrictMode>
    <ClientProvider client={props.client}>
      <Screen {...props} />
    </ClientProvider>
  </StrictMode>
)
