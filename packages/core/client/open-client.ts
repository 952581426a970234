import type { FileKeeper, RowFileReader, SaveQueue } from '../files/index.js'
import type { Connection, Fetch } from '../model/index.js'
import type { PullContext, Puller } from '../pull/index.js'
import type { Outcomes } from '../replica/index.js'
import type { Sender } from '../send/index.js'

/** The parts of a client whose database is open. A function takes only the members that it uses. */
export interface OpenClient extends PullContext {
  connection: Connection
  sender: Sender
  puller: Puller
  outcomes: Outcomes
  /** Absent unless a collection declares files. */
  files?: { keeper: FileKeeper; saves: SaveQueue; reader: RowFileReader }
  /** The app's `client.fetch`. */
  fetch: Fetch
  timeoutMs: number
}
