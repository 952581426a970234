import type { Key, Row } from 'holdfast'
import type { Tag } from '../../model.js'

/** The tags that have these keys, in the order of `all`. A task can arrive before its tag does, and that tag is left out. */
export function tagsAmong(all: Row<Tag>[], keys: readonly Key[]): Row<Tag>[] {
  return all.filter(({ key }) => keys.includes(key))
}
