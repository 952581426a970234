import { type Client, collection, type ServerId } from 'holdfast'
import { type RestOptions, readBeforeWrite } from 'holdfast/rest'
import type { FakeServer } from 'holdfast/testing'
import { SENDING, withJsonPart } from './files/photos.js'
import { addTag, type Item, originOf, SCHEMAS, tokenOf } from './item.js'
import { TASK_RELATIONS } from './relations/declarations.js'
import type { Setting } from './scenario.js'

export type AppClient = Client<ReturnType<typeof collectionsFor>>

/** The collections that a user sees. `logs` is send-only, and `labels` exists only in the seeds with relations. */
export const SHOWN = ['projects', 'tasks', 'labels'] as const
export type Shown = (typeof SHOWN)[number]

/** Longer than the network keeps a request under `findCreated: 'conclusive'`, plus the longest lag. */
const RESEND_AFTER_MS = 90_000

export function collectionsFor(server: FakeServer, setting: Setting) {
  const { versions, update, conflict, coalesce, whenRejected, maxAttempts } = setting
  const isConclusive = setting.findCreated === 'conclusive'

  function declare(name: string, rest: RestOptions = {}) {
    const action = (verb: string) => ({
      apply: (item: Item, input: { token: string }) => ({ ...item, ...addTag(item, input) }),
      request: ({ id }: { id: ServerId }, body: object) => ({ method: 'POST', path: `/${name}/${id}/${verb}`, body }),
    })
    const findCreated: RestOptions['findCreated'] = async (item, get) => {
      // A search by text misses a row that someone has edited since, so only the one by origin is conclusive.
      const query = isConclusive ? { origin: originOf(item) } : { title: tokenOf(item.title), note: tokenOf(item.note) }
      const page = await get(`/${name}`, query)
      return (page.items ?? page)[0]?.id
    }
    return collection({
      schema: SCHEMAS[setting.schema] as typeof SCHEMAS.zod,
      serverFields: ['rev'],
      remote: server.remote(name, {
        update,
        ...(versions === 'read-first' && { version: readBeforeWrite() }),
        ...(setting.findCreated && { findCreated }),
        ...(isConclusive && { resendAfterMs: RESEND_AFTER_MS }),
        ...rest,
      }),
      ...{ conflict, coalesce, whenRejected, maxAttempts },
      actions: {
        tag: action('tag'),
        sign: { ...action('sign'), conditional: !!versions },
        pay: { ...action('pay'), write: 'online-only' },
      },
    })
  }

  const tasks = {
    ...declare('tasks', setting.files === 'form' ? { request: withJsonPart } : {}),
    refs: { projectId: 'projects' },
    sendInOrder: setting.inOrder || undefined,
    files: setting.files ? { photo: SENDING[setting.files]() } : undefined,
  }
  const labels = { labels: declare('labels') }
  return {
    projects: declare('projects'),
    tasks: { ...tasks, ...((setting.relations && TASK_RELATIONS) as object) },
    ...((setting.relations && labels) as typeof labels),
    logs: { ...declare('logs', { changes: undefined }), write: 'send-only' as const },
  }
}
