import stringify from 'fast-json-stable-stringify'
import { type ErrorCode, HoldfastError, type Params } from '../model/index.js'
import type { DocumentRef } from './documents.js'
import { type Sql, sql } from './sql.js'

/** How a collection's pulls have gone. */
export interface CollectionState {
  /** Whether the collection has been pulled. If not, it has only been read through paged lists. */
  isPulled?: boolean
  lastSyncedAt?: number
  error?: StoredError
}

interface StoredError {
  code: ErrorCode
  message: string
  httpStatus?: number
}

/** Where the change feed stands, for one set of parameters. */
export interface FeedState {
  cursor?: string
  /** The cursor has expired, and the full listing that replaces the missed changes has not finished. */
  mustRelist?: boolean
  /**
   * The commit number from when the app last asked for this feed. Only the most recent feeds are followed
   * automatically.
   */
  askedAt?: number
  /** When everything was last listed, or the feed was started. It is used for `Remote.relistEveryMs`. */
  listedAt?: number
}

/** How far an unfinished listing has come. It is stored in the same commit as its last page. */
export interface ListingProgress {
  /** When its first and its latest page were stored. */
  startedAt: number
  at: number
  /** The commit number from before its first request. A row with no later stamp has not been listed. */
  startStamp: number
  /** Where to go on, in each direction. With neither, only the check of absent rows is left. */
  next?: string
  previous?: string
}

export function listingProgress(collection: string, params: Params): DocumentRef<ListingProgress> {
  return { table: 'settings', name: `listing:${scopeName(collection, params)}` }
}

export function forgetListings(before: number): Sql {
  return sql`DELETE FROM settings WHERE name GLOB 'listing:*' AND value ->> 'at' < ${before}`
}

/** Treats a collection's feed cursors as expired, and forgets how far its unfinished listings have come. */
export function restartFeedsAndListings(collection: string): Sql[] {
  return [
    sql`UPDATE sync_state SET value = json_patch(value, '{"cursor":null,"mustRelist":true}')
      WHERE name ->> 0 = ${collection} AND value ->> 'cursor' IS NOT NULL`,
    sql`DELETE FROM settings WHERE iif(name GLOB 'listing:*', substr(name, 9) ->> 0, NULL) = ${collection}`,
  ]
}

export function collectionState(collection: string): DocumentRef<CollectionState> {
  return { table: 'sync_state', name: JSON.stringify([collection]) }
}

export function feedState(collection: string, params: Params): DocumentRef<FeedState> {
  return { table: 'sync_state', name: scopeName(collection, params) }
}

/** A name for a collection with parameters. The order in which the parameters were written does not affect it. */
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
