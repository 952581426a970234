import { type Client, collection, type Key } from 'holdfast'
import { multipart } from 'holdfast/files'
import type { FakeServer } from 'holdfast/testing'
import { z } from 'zod'

export const collectionsOn = (server: FakeServer) => ({
  tasks: collection({
    schema: z.object({ title: z.string() }),
    remote: server.remote('tasks'),
    files: { photo: multipart() },
  }),
})

export type PhotoClient = Client<ReturnType<typeof collectionsOn>>

/** What each framework's photo component takes. It shows the URL, or else the error's code or the status. */
export interface Props {
  client: PhotoClient
  row: Key | undefined
}
