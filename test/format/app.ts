import { collection } from 'holdfast'
import { etag } from 'holdfast/rest'
import { fakeServer, virtualClock } from 'holdfast/testing'
import { z } from 'zod'

/** The app that wrote the kept databases. It has one collection for each state, so that each can be left in its own. */
export const STATES = [
  'ready',
  'blocked',
  'checking',
  'sending',
  'handed-over',
  'backing-off',
  'waiting-auth',
  'version-conflict',
  'deleted-conflict',
  'business-conflict',
  'outcome-unknown',
  'failed',
] as const

const schema = z.object({ title: z.string(), parent: z.string().optional() })

export function formatApp() {
  const clock = virtualClock()
  const server = fakeServer({ clock })
  const remoteOptions = { checking: { version: etag() }, 'outcome-unknown': { idempotency: false } } as Record<
    string,
    object
  >
  const collectionOf = (name: string) =>
    collection({
      schema,
      remote: server.remote(name, remoteOptions[name]),
      refs: { parent: name },
      indexes: [['title']],
    })
  for (const name of STATES) server.collection(name).create({ title: 'Base', extra: 'Unknown to the schema' })
  return { clock, server, collections: Object.fromEntries(STATES.map((name) => [name, collectionOf(name)])) }
}
