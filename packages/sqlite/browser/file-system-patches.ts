/** The prefix of the temporary file that the pool creates to test the browser. */
const PROBE = '.opfs-sahpool-sync-check-'

/**
 * Prevents two things that SQLite's OPFS pool (see pool.ts) does while it is installed, and that no option turns off.
 * This patches the file system API for the whole worker, which is safe because nothing else in the worker uses it.
 */
export function patchFileSystem(): void {
  const folders = FileSystemDirectoryHandle.prototype
  const { getFileHandle, removeEntry } = folders

  // The pool creates a file to detect browsers from before 2023. On a full disk that fails, and the user could not open
  // the database. So give the pool a fake file.
  const probeFile = { createSyncAccessHandle: async () => ({ close() {} }) } as unknown as FileSystemFileHandle
  folders.getFileHandle = async function (name, options) {
    return name.startsWith(PROBE) ? probeFile : getFileHandle.call(this, name, options)
  }

  // If the installation fails, the pool removes its whole folder, including the database. So drop the `recursive`
  // option: without it, only an empty folder can be removed.
  folders.removeEntry = async function (name) {
    if (!name.startsWith(PROBE)) await removeEntry.call(this, name)
  }
}
