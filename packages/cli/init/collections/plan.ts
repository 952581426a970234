import type { Field } from '../schemas/data-type.js'
import type { PagingPlan } from './paging.js'
import type { Resource } from './resources.js'

/** Everything that the generated code says about one collection. */
export interface CollectionPlan {
  resource: Resource
  /** The routes, with their placeholders named after the row's fields. */
  path: string
  itemPath?: string
  /** It is served by Django REST Framework, and gets that preset. */
  isDjango: boolean
  /** The field that identifies a row in URLs, as the server sends it. */
  id: Field
  fields: RowField[]
  /** The key that a write's body is wrapped in, as in `{ task: fields }`. */
  bodyKey?: string
  paging?: PagingPlan
  files: FilePlan[]
  refs: RefPlan[]
  /** What the document leaves open. Each becomes a TODO comment, and the summary names the collection. */
  todos: string[]
}

export interface RowField extends Field {
  isServerField?: boolean
  /** The list leaves it out. */
  isDetail?: boolean
  /** The server returns the related row, or an array of rows, where it takes their ids. */
  expanded?: 'one' | 'many'
}

export interface FilePlan {
  name: string
  /** The field of the server's item that has the file's URL, if that is not `name`. */
  urlField?: string
  /** The file's own route, if it has one. Without `part`, the file is the whole body. */
  upload?: { method: 'POST' | 'PUT'; path: string; part?: string; canRemove: boolean }
}

interface RefPlan {
  path: string
  to: string
  isMany: boolean
}
