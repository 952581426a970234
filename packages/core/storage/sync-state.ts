import stringify from 'fast-json-stable-stringify'
import { type ErrorCode, HoldfastError, type Params } from '../model/index.js'
import type { DocumentRef } from './documents.js'

/** How a collection's pulls have gone. */
export interface CollectionState {
  /** Otherwise it has only been paged. */
  isPulled?: boolean
  lastSyncedAt?: number
  error?: StoredError
  failures?: number
  nextAttemptAt?: number
}

export interface StoredError {
  code: ErrorCode
  message: string
  httpStatus?: number
}

/** Where the change feed stands, for one set of parameters. */
export interface FeedState {
  cursor?: string
  /** The cursor expired, and the listing that makes up for it has not finished. */
  mustRelist?: boolean
}

export function collectionState(collection: string): DocumentRef<CollectionState> {
  return { table: 'sync_state', name: JSON.stringify([collection]) }
}

export function feedState(collection: string, params: Params): DocumentRef<FeedState> {
  return { table: 'sync_state', name: scopeName(collection, params) }
}

/** The same for the same parameters, in whatever order they were written. */
export function scopeName(collection: string, params: Params): string {
  return stringify([collection, params])
}

export function parseScopeName(name: string): [collection: string, params?: Params] {
  return JSON.parse(name)
}

export function storedError({ code, message, httpStatus }: HoldfastError): StoredError {
  return { code, message, httpStatus }
}

export function revivedError({ code, message, httpStatus }: StoredError): HoldfastError {
  return new HoldfastError(code, message, { httpStatus })
}
