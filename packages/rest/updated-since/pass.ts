import type { RemotePage } from 'holdfast'
import { refusal } from '../refusal.js'
import {
  type Comparison,
  comparePage,
  digestPage,
  EMPTY_DIGEST,
  hashOfPage,
  NOTHING_COMPARED,
  type PassDigest,
  type TimedRow,
} from './pass-digest.js'
import type { Moment } from './server-clock.js'

/** One walk through all pages of the filtered list: the first page, those after it, and then any before it. */
export interface Pass extends Pick<RemotePage, 'next' | 'previous'> {
  began: Moment
  pages: number
  digest: PassDigest
  comparison: Comparison
  /** The hash of one page of this pass, and how often that page has come again. */
  watched: { hash: string; repeats: number }
}

/** One response to the list. */
export interface ListPage extends Pick<RemotePage, 'next' | 'previous'> {
  rows: TimedRow[]
}

/** A page can come twice because rows were added before it. One that comes this often shows a loop. */
const MAX_REPEATS = 8

/** Where the next page of a pass is. With no pass, that is the first page. */
export function positionOf(pass: Pass | undefined): { cursor?: string; backwards: boolean } {
  return { cursor: pass?.next ?? pass?.previous, backwards: !!pass && pass.next === undefined }
}

/** Adds a page to a pass, or starts one with it. `earlier` is the pass that this one is compared with. */
export function withPage(pass: Pass | undefined, page: ListPage, now: Moment, earlier: PassDigest | undefined): Pass {
  const { backwards } = positionOf(pass)
  const { began = now, pages = 0, digest = EMPTY_DIGEST, comparison = NOTHING_COMPARED } = pass ?? {}
  return {
    next: backwards ? undefined : page.next,
    previous: backwards || !pass ? page.previous : pass.previous,
    began,
    pages: pages + 1,
    digest: digestPage(digest, page.rows),
    comparison: earlier ? comparePage(earlier, comparison, page.rows) : comparison,
    watched: watchForLoop(pass, page.rows),
  }
}

/**
 * Throws if the pages go round in a circle. The client cannot see that, because the feed's cursor changes with every
 * page. Watching pages 1, 2, 4, 8 and so on finds a circle of any length (Brent's algorithm).
 */
function watchForLoop(pass: Pass | undefined, rows: TimedRow[]): Pass['watched'] {
  const hash = hashOfPage(rows)
  if (!pass) return { hash, repeats: 0 }
  const { watched, pages } = pass
  if (hash !== watched.hash || rows.length === 0)
    return Number.isInteger(Math.log2(pages + 1)) ? { hash, repeats: 0 } : watched
  if (watched.repeats < MAX_REPEATS) return { hash, repeats: watched.repeats + 1 }
  throw refusal('the server sends the same page again and again. Check the paging options.')
}
