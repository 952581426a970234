import type { FileStore, Models } from '../model/index.js'
import { updateHeldFiles } from '../replica/index.js'
import type { Draft } from '../storage/index.js'

/**
 * Takes the place of `FileKeeper.finish` in an app that declares no files. An earlier release of the app may have, and
 * the files that the server also has are then removed. An unsent file stays, in case its write is cancelled.
 */
export function removeCachedFiles(draft: Draft, models: Models, store: FileStore): void {
  for (const { id, version } of updateHeldFiles(draft, models).dropped) {
    // A file that cannot be removed now goes with the account.
    if (version) draft.afterCommit(() => void store.remove(id).catch(() => {}))
  }
}
