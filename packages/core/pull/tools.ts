import type { Model, Params } from '../model/index.js'
import type { Draft, Journal } from '../storage/index.js'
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
