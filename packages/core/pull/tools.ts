import type { Model } from '../collections/model.js'
import type { Params } from '../ports/remote.js'
import type { Draft } from '../storage/draft.js'
import type { Journal } from '../storage/journal.js'
import type { Page, Reader } from './reader.js'

/** What one pull gives to the listing or the feed that it runs. */
export interface PullTools {
  model: Model
  params: Params
  journal: Journal
  reader: Reader
  /** As `reader.store`, and reports the progress. */
  store(page: Page, finish?: (draft: Draft) => Promise<void>): Promise<void>
}
