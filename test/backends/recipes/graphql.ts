import { collection, type Intent, type Remote, type Verdict } from 'holdfast'
import { codec, Schema } from 'holdfast/schema'

const Task = Schema.Struct({ title: Schema.String, body: Schema.String })

// Every operation names its result `result`, so that one function can read them all.
const FIELDS = '{ id title body }'
const OPERATIONS: Partial<Record<Intent['kind'], string>> = {
  list: `query ($pageSize: Int!, $cursor: String) {
    result: tasks(first: $pageSize, after: $cursor) { nodes ${FIELDS} pageInfo { hasNextPage endCursor } }
  }`,
  get: `query ($id: ID!) { result: task(id: $id) ${FIELDS} }`,
  create: `mutation ($data: TaskInput!) { result: createTask(input: $data) ${FIELDS} }`,
  update: `mutation ($id: ID!, $data: TaskInput!) { result: updateTask(id: $id, input: $data) ${FIELDS} }`,
  delete: `mutation ($id: ID!) { result: deleteTask(id: $id) ${FIELDS} }`,
}

const VERDICTS: Record<string, Verdict> = { BAD_USER_INPUT: 'rejected', UNAUTHENTICATED: 'auth' }

type Page = { nodes: unknown[]; pageInfo: { hasNextPage: boolean; endCursor: string } }
type Answer = { data?: { result: unknown } | null; errors?: { message: string; extensions?: { code?: string } }[] }

const resultOf = (body: unknown): unknown => (body as Answer | undefined)?.data?.result
const errorOf = (body: unknown) => (body as Answer | undefined)?.errors?.[0]

const remote: Remote = {
  ids: 'server',
  hasFeed: false,
  request: ({ kind, id, data, cursor, pageSize = 100 }) => ({
    method: 'POST',
    path: '/graphql',
    body: { query: OPERATIONS[kind], variables: { id, data, cursor, pageSize } },
  }),
  // A field whose resolver failed is null too, so null means "no such row" only if there is no error.
  isGone: ({ body }, { id }) => id !== undefined && resultOf(body) === null && !errorOf(body),
  // An error comes with status 200. One with an unfamiliar code may have happened after the write was made.
  classify({ status, body }) {
    const error = errorOf(body)
    return error && (VERDICTS[error.extensions?.code ?? ''] ?? (status === 200 ? 'unknown' : undefined))
  },
  errors: (body) => errorOf(body),
  read({ body }, { kind }) {
    if (kind !== 'list') return { items: [resultOf(body)] }
    const { nodes, pageInfo } = resultOf(body) as Page
    return { items: nodes, next: pageInfo.hasNextPage ? pageInfo.endCursor : undefined }
  },
  item: (raw) => ({ id: (raw as { id?: string } | undefined)?.id }),
  fields: (raw) => raw,
}

export const tasks = collection({ schema: codec(Task), remote })
