// Checked by the compiler, in `npm run typecheck`. Nothing here runs.
import type { HoldfastError, Operation, Problem, Row } from 'holdfast'
import { createBindings, type Live } from 'holdfast/react'
import { expectTypeOf } from 'vitest'
import type { Task, TaskClient } from './model.js'
import * as react from './react/bindings.js'
import * as svelte from './svelte/bindings.js'
import * as vue from './vue/bindings.js'

export function useTypesFromTheSchema(): void {
  expectTypeOf(react.useRows('tasks')).toEqualTypeOf<Live<Row<Task>[]>>()
  expectTypeOf(vue.useRows('tasks').value).toEqualTypeOf<Live<Row<Task>[]>>()
  expectTypeOf(svelte.useRows('tasks').current).toEqualTypeOf<Live<Row<Task>[]>>()

  expectTypeOf(react.useRow('tasks', { id: 1 }).data).toEqualTypeOf<Row<Task> | undefined>()
  expectTypeOf(vue.useRow('tasks', () => 'key').value.data).toEqualTypeOf<Row<Task> | undefined>()
  expectTypeOf(svelte.useRow('tasks', () => 'key').current.data).toEqualTypeOf<Row<Task> | undefined>()

  expectTypeOf(react.usePager('tasks').data?.rows).toEqualTypeOf<Row<Task>[] | undefined>()
  expectTypeOf(vue.usePager('tasks').value.data?.rows).toEqualTypeOf<Row<Task>[] | undefined>()
  expectTypeOf(svelte.usePager('tasks').current.data?.rows).toEqualTypeOf<Row<Task>[] | undefined>()
}

export function useOutboxQueries(): void {
  expectTypeOf(react.useProblems()).toEqualTypeOf<Live<Problem[]>>()
  expectTypeOf(vue.useProblems({ collection: 'tasks' }).value).toEqualTypeOf<Live<Problem[]>>()
  expectTypeOf(svelte.useProblems(() => ({ key: 'key' })).current).toEqualTypeOf<Live<Problem[]>>()

  expectTypeOf(react.useOutbox({ status: ['pending'], limit: 5 })).toEqualTypeOf<Live<Operation[]>>()
  expectTypeOf(vue.useOutbox(() => ({ status: ['conflict'] })).value).toEqualTypeOf<Live<Operation[]>>()
  expectTypeOf(svelte.useOutbox(() => undefined).current).toEqualTypeOf<Live<Operation[]>>()

  // @ts-expect-error A confirmed operation has left the outbox.
  react.useOutbox({ status: ['confirmed'] })
  // @ts-expect-error `status` is a list.
  vue.useProblems(() => ({ status: 'conflict' }))
  // @ts-expect-error `limit` is a number.
  svelte.useProblems({ limit: '5' })
}

export function useNarrowingByStatus(): void {
  const pager = react.usePager('tasks')
  if (pager.status === 'ready') expectTypeOf(pager.data.rows).toEqualTypeOf<Row<Task>[]>()
  if (pager.status === 'error') expectTypeOf(pager.error).toEqualTypeOf<HoldfastError>()
}

export function useClientAsDeclared(): void {
  expectTypeOf(react.useClient()).toEqualTypeOf<TaskClient | undefined>()
  expectTypeOf(createBindings<TaskClient>().useClient).returns.toEqualTypeOf<TaskClient>()
}

export function useMistakes(): void {
  // @ts-expect-error There is no such collection.
  react.useRows('notes')
  // @ts-expect-error There is no such collection.
  vue.usePager('notes')
  // @ts-expect-error There is no such collection.
  svelte.useRow('notes', 'key')
  // @ts-expect-error There is no such field.
  react.useRows('tasks', { orderBy: { priority: 'asc' } })
  // @ts-expect-error `done` is a boolean.
  vue.useRows('tasks', () => ({ where: { done: 'yes' } }))
  // @ts-expect-error `done` is a boolean.
  svelte.usePager('tasks', () => ({ where: { done: 'yes' } }))
}
