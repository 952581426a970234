// Compiled, never run: a small app whose types the other files here examine.
import { type Action, collection, createClient, type Remote, type Store } from 'holdfast'
import { z } from 'zod'

declare const remote: Remote
declare const store: Store

const schema = z.object({
  title: z.string(),
  likes: z.number(),
  projectId: z.string().optional(),
  seq: z.number().optional(),
})
export type Task = z.infer<typeof schema>

const like: Action<Task, number> = {
  write: 'optimistic',
  conditional: true,
  apply: (task, by) => ({ ...task, likes: task.likes + by }),
  request: ({ id, data }, by) => ({ method: 'POST', path: `/tasks/${id}/likes`, body: { by, from: data.likes } }),
}

export const collections = {
  projects: collection({ schema: z.object({ name: z.string() }), remote, sendInOrder: true }),
  tasks: collection({
    schema,
    remote,
    serverFields: ['seq'],
    refs: { projectId: 'projects' },
    indexes: [['projectId', 'title']],
    write: 'optimistic',
    sendInOrder: 'projectId',
    maxAttempts: 5,
    conflict: ({ base, mine, theirs }) => (base?.title === theirs?.title && mine ? mine : 'manual'),
    whenRejected: 'rollback',
    coalesce: false,
    actions: { like },
    migrations: [(old) => ({ ...old, likes: 0 })],
  }),
}

export const client = createClient({ account: 'user', store, collections, http: { baseUrl: '/api' } })

// @ts-expect-error A ref holds a key, which is a string.
collection({ schema, remote, refs: { likes: 'projects' } })
// @ts-expect-error An index names fields of the schema.
collection({ schema, remote, indexes: [['colour']] })
