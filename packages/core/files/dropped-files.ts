import type { FileStore, Models } from '../model/index.js'
import { updateHeldFiles } from '../replica/index.js'
import type { Draft } from '../storage/index.js'

/**
 * Takes the place of `FileKeeper.finish` in an app that declares no files. An earlier release of the app may have
 * stored some. When no row needs a cached one any more, it is removed. An unsent file stays, in case the write that
 * replaced it is cancelled.
 */
export function removeCachedFiles(draft: Draft, models: Models, store: FileStore): void {
  for (const { id, version } of updateHeldFiles(draft, models).dropped) {
    // If this fails, the file stays until the account is erased.
    if (version) draft.afterCommit(() => void store.remove(id).catch(() => {}))
  }
}
