import { type Client, collection, type OutboxQuery, type Problem, type Query, type Row } from 'holdfast'
import type { FakeServer } from 'holdfast/testing'
import { z } from 'zod'

const Task = z.object({ title: z.string(), done: z.boolean() })
export type Task = z.infer<typeof Task>

export const collectionsOn = (server: FakeServer) => ({
  tasks: collection({ schema: Task, remote: server.remote('tasks') }),
})
export type TaskClient = Client<ReturnType<typeof collectionsOn>>

/** What the same app takes in each framework. */
export interface Props {
  client?: TaskClient
  where: Query<Task>['where']
  selected?: string
  /** Narrows both the operations and the problems. */
  outboxQuery?: OutboxQuery
  /** The pager is mounted only while this is set. */
  pageSize?: number
  /** Called each time a row of the live list renders. */
  label: (row: Row<Task>) => string
}

export interface Mounted<P = Props> {
  /** Resolves once the framework has rendered the change, and before any read can have answered. */
  update(props: P): void | Promise<void>
  unmount(): void
}

export type Mount<P> = (target: Element, props: P) => Mounted<P>

/** A problem in one line. */
export function describeProblem({ status, contested, mine }: Problem): string {
  return [(mine as Task | undefined)?.title, status, ...contested].join(' ')
}
