import { sqlite } from 'holdfast/sqlite'
import { type NotesApp, notesApp } from './notes.js'

declare global {
  const app: NotesApp
  const memoryApp: NotesApp
  /** The code of the error that a call rejects with, which Playwright would drop. */
  function codeOf(call: Promise<unknown>): Promise<string>
  /** Every file in OPFS, largest first. */
  function files(): Promise<FileSystemFileHandle[]>
}

async function filesIn(folder: FileSystemDirectoryHandle): Promise<FileSystemFileHandle[]> {
  const found: FileSystemFileHandle[] = []
  for await (const entry of folder.values()) {
    found.push(...(entry instanceof FileSystemDirectoryHandle ? await filesIn(entry) : [entry as FileSystemFileHandle]))
  }
  return found
}

Object.assign(globalThis, {
  app: notesApp(sqlite({ name: 'notes' })),
  memoryApp: notesApp(sqlite({ name: 'notes', memory: true })),
  codeOf: (call: Promise<unknown>) =>
    call.then(
      () => 'resolved',
      (error) => error.code,
    ),
  async files() {
    const handles = await filesIn(await navigator.storage.getDirectory())
    const sized = await Promise.all(handles.map(async (handle) => ({ handle, size: (await handle.getFile()).size })))
    return sized.sort((a, b) => b.size - a.size).map(({ handle }) => handle)
  },
})
