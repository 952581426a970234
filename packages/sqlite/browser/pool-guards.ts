const PROBE = '.opfs-sahpool-sync-check-'

/**
 * Keeps SQLite's pool from two things that it does while it installs, and has no option to turn off.
 * This changes the file system API for the whole worker, where nothing else uses it.
 */
export function guardFileSystem(): void {
  const folders = FileSystemDirectoryHandle.prototype
  const { getFileHandle, removeEntry } = folders

  // It creates a file to probe for a browser from before 2023. On a full disk that fails, and would lock the user out.
  const probeFile = { createSyncAccessHandle: async () => ({ close() {} }) } as unknown as FileSystemFileHandle
  folders.getFileHandle = async function (name, options) {
    return name.startsWith(PROBE) ? probeFile : getFileHandle.call(this, name, options)
  }

  // If it fails, it removes its whole folder, database included. Without `recursive`, only an empty folder can go.
  folders.removeEntry = async function (name) {
    if (!name.startsWith(PROBE)) await removeEntry.call(this, name)
  }
}
