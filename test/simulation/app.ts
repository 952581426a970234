import { type Client, collection, type ServerId } from 'holdfast'
import { type RestOptions, readBeforeWrite } from 'holdfast/rest'
import type { FakeServer } from 'holdfast/testing'
import { z } from 'zod'
import type { Setting } from './scenario.js'

/**
 * Every text in a row is a token that one write made up, so whatever is found anywhere can be traced to its write.
 * `name` never changes, and `rev` is the row's place in the server's history.
 */
const Item = z.object({
  name: z.string(),
  title: z.string(),
  note: z.string(),
  tags: z.array(z.string()),
  projectId: z.string().optional(),
  rev: z.number().optional(),
})

export type Item = z.infer<typeof Item>
export type AppClient = Client<ReturnType<typeof collectionsFor>>

/** The collections that a user sees. `logs` is send-only. */
export const SHOWN = ['projects', 'tasks'] as const
export type Shown = (typeof SHOWN)[number]

/** Each action adds its token to `tags`, so one that runs twice leaves a trace. */
export const addTag = ({ tags }: { tags?: string[] }, { token }: { token?: string }) => ({
  tags: [...(tags ?? []), token as string],
})

export const tokensIn = (value: unknown): string[] => JSON.stringify(value ?? null).match(/\b(ok|bad)\d+x\b/g) ?? []

export function collectionsFor(server: FakeServer, setting: Setting) {
  const { versions, update, conflict, coalesce, whenRejected, maxAttempts } = setting

  function declare(name: string, rest: RestOptions = {}) {
    const action = (verb: string) => ({
      apply: (item: Item, input: { token: string }) => ({ ...item, ...addTag(item, input) }),
      request: ({ id }: { id: ServerId }, body: object) => ({ method: 'POST', path: `/${name}/${id}/${verb}`, body }),
    })
    const findCreated: RestOptions['findCreated'] = async ({ title, note }, get) => {
      const page = await get(`/${name}`, { title, note })
      return (page.items ?? page)[0]?.id
    }
    return collection({
      schema: Item,
      serverFields: ['rev'],
      remote: server.remote(name, {
        update,
        ...(versions === 'read-first' && { version: readBeforeWrite() }),
        ...(setting.findCreated && { findCreated }),
        ...rest,
      }),
      conflict: versions ? conflict : undefined,
      ...{ coalesce, whenRejected, maxAttempts },
      actions: {
        tag: action('tag'),
        sign: { ...action('sign'), conditional: !!versions },
        pay: { ...action('pay'), write: 'online-only' },
      },
    })
  }

  return {
    projects: declare('projects'),
    tasks: { ...declare('tasks'), refs: { projectId: 'projects' }, sendInOrder: setting.inOrder || undefined },
    logs: { ...declare('logs', { changes: undefined }), write: 'send-only' as const },
  }
}
