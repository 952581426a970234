import type { Row } from 'holdfast'
import { useMemo } from 'react'
import type { Tag } from '../../model.js'
import { useRows } from '../data/hooks.js'
import { inServerOrder } from '../data/server-order.js'

/** The account's tags. The array keeps its identity until one of them changes. */
export function useTags(): Row<Tag>[] {
  const { data: rows } = useRows('tags')
  return useMemo(() => inServerOrder(rows ?? []), [rows])
}
