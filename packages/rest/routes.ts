import type { Intent, Params, RemoteRequest } from 'holdfast'
import { checkFilled, fieldsIn, fill } from './path-template.js'

/** The paths of one collection, and the fields that they contain. */
export class Routes {
  /** The fields of a row that either template names. The `{id}` of `itemPath` is the row's id, and not one of them. */
  readonly fields: string[]
  readonly #path: string
  readonly #itemPath: string | undefined

  constructor(path: string, itemPath: string | undefined) {
    this.#path = path
    this.#itemPath = itemPath
    this.fields = [...new Set([...fieldsIn(path), ...fieldsIn(itemPath ?? '').filter((field) => field !== 'id')])]
  }

  /** Where a row is created. */
  collection({ route = {} }: Intent): string {
    return fill(this.#path, route)
  }

  /** Where one row is read, updated and deleted. */
  item(intent: Intent): string {
    const { id, route } = intent
    if (this.#itemPath !== undefined) return fill(this.#itemPath, { ...route, id })
    const path = this.collection(intent)
    return `${path.replace(/\/$/, '')}/${fill('{id}', { id })}${path.endsWith('/') ? '/' : ''}`
  }

  /** The request for the list, before paging. */
  list(intent: Intent): RemoteRequest {
    return this.filled({ method: 'GET', path: this.#path, query: intent.params }, intent)
  }

  /**
   * Fills this collection's placeholders in a request's path. A list or a feed leaves those values out of its query.
   */
  filled(request: RemoteRequest, intent: Intent): RemoteRequest {
    // The app's own function may have returned anything. The client checks the request later.
    const used = fieldsIn(String(request?.path)).filter((field) => this.fields.includes(field))
    if (used.length === 0) return request
    const only = (params: Params, isUsed: boolean): Params =>
      Object.fromEntries(Object.entries(params).filter(([name]) => used.includes(name) === isUsed))
    const path = fill(request.path, only(valuesOf(intent), true))
    return { ...request, path, ...(isListing(intent) && request.query && { query: only(request.query, false) }) }
  }

  /** Throws, and names the field, if a finished request still has one of this collection's placeholders. */
  check(request: RemoteRequest, intent: Intent): void {
    const values = valuesOf(intent)
    const path = String(request?.path)
    if (isListing(intent)) checkFilled(path, this.fields, values, 'Give it in params.')
    else checkFilled(path, [...this.fields, 'id'], { id: intent.id, ...values }, 'The row must have it.')
  }
}

function isListing({ kind }: Intent): boolean {
  return kind === 'list' || kind === 'changes'
}

function valuesOf(intent: Intent): Params {
  return (isListing(intent) ? intent.params : intent.route) ?? {}
}
