import type { Key, Problem, Row } from 'holdfast'
import { useMemo } from 'react'
import type { Photo } from '../../model.js'
import { useProblems, useRows } from '../data/hooks.js'
import { inServerOrder } from '../data/server-order.js'
import { withProblemRows } from '../sync/problem-rows.js'

export interface ShownPhoto {
  row: Row<Photo>
  problem?: Problem
}

/** The account's photos and their problems, by the key of their task. It keeps its identity until one of them changes. */
export function usePhotosByTask(): Map<Key, ShownPhoto[]> {
  const { data: rows } = useRows('photos')
  const { data: problems } = useProblems({ collection: 'photos' })
  return useMemo(() => {
    const byRow = new Map(problems?.map((problem) => [problem.key, problem]))
    const byTask = new Map<Key, ShownPhoto[]>()
    for (const row of withProblemRows(inServerOrder(rows ?? []), byRow)) {
      const { taskId } = row.data
      byTask.set(taskId, [...(byTask.get(taskId) ?? []), { row, problem: byRow.get(row.key) }])
    }
    return byTask
  }, [rows, problems])
}
