import type { RequestListener } from 'node:http'
import { createGraphQLError, createSchema, createYoga } from 'graphql-yoga'
import { type StoredTask, type TaskTable, TITLE_REQUIRED } from './task-table.js'

type Arguments = { id: string; input: Partial<StoredTask>; first: number; after?: string }

const typeDefs = `
  type Task { id: ID!, title: String!, body: String! }
  type PageInfo { hasNextPage: Boolean!, endCursor: String }
  type TaskPage { nodes: [Task!]!, pageInfo: PageInfo! }
  input TaskInput { title: String, body: String }
  type Query {
    tasks(first: Int!, after: String): TaskPage!
    task(id: ID!): Task
  }
  type Mutation {
    createTask(input: TaskInput!): Task!
    updateTask(id: ID!, input: TaskInput!): Task
    deleteTask(id: ID!): Task
  }`

function validated(input: Partial<StoredTask>): Partial<StoredTask> {
  if (input.title === '') throw createGraphQLError(TITLE_REQUIRED, { extensions: { code: 'BAD_USER_INPUT' } })
  return input
}

/** GraphQL Yoga at /graphql, with its default handling of errors. */
export function graphqlApi(table: TaskTable): RequestListener {
  const resolvers = {
    Query: {
      tasks(_: unknown, { first, after }: Arguments) {
        const later = table.list().filter(({ id }) => Number(id) > Number(after ?? 0))
        const nodes = later.slice(0, first)
        return { nodes, pageInfo: { hasNextPage: later.length > first, endCursor: nodes.at(-1)?.id } }
      },
      task: (_: unknown, { id }: Arguments) => table.get(id),
    },
    Mutation: {
      createTask: (_: unknown, { input }: Arguments) => table.add(validated(input)),
      updateTask: (_: unknown, { id, input }: Arguments) => table.edit(id, validated(input)),
      deleteTask: (_: unknown, { id }: Arguments) => table.remove(id),
    },
  }
  return createYoga({ schema: createSchema({ typeDefs, resolvers }), logging: false })
}
