const CAPACITY = 1 << 20

/** The part of a FileSystemSyncAccessHandle that the pool uses. */
export interface AccessHandle {
  write(bytes: Uint8Array, options: { at: number }): number
  read(...args: unknown[]): unknown
  getSize(): unknown
  truncate(size: number): unknown
  flush(): unknown
  close(): unknown
}

/**
 * Joins writes that follow each other in a file into one. SQLite writes each page of its log in two calls, and the
 * calls, not the bytes, are what a commit costs. Nothing is less durable: whatever else is done to any file first
 * writes what is held, and so fails in its place, and SQLite flushes before it reports a commit.
 */
export function joinWrites(handles: AccessHandle): void {
  const { write } = handles
  const buffer = new Uint8Array(CAPACITY)
  let held: { handle: AccessHandle; at: number; length: number } | undefined

  function writeHeld(): void {
    if (!held) return
    const { handle, at, length } = held
    held = undefined
    // These are the pool's own words for a short write, by which a full disk is known.
    if (write.call(handle, buffer.subarray(0, length), { at }) !== length) throw new Error('Unknown write() failure.')
  }

  handles.write = function (bytes, { at }) {
    const follows = held?.handle === this && at === held.at + held.length && held.length + bytes.byteLength <= CAPACITY
    if (!follows) writeHeld()
    // The pool writes its own headers from other kinds of array.
    if (!(bytes instanceof Uint8Array) || bytes.length > CAPACITY) return write.call(this, bytes, { at })
    held ??= { handle: this, at, length: 0 }
    buffer.set(bytes, held.length)
    held.length += bytes.length
    return bytes.length
  }

  for (const name of ['read', 'getSize', 'truncate', 'flush', 'close'] as const) {
    const method = handles[name] as (...args: unknown[]) => unknown
    handles[name] = function (...args: unknown[]) {
      try {
        writeHeld()
      } catch (error) {
        // What is unflushed at closing is no part of any commit, and the file must be given up.
        if (name !== 'close') throw error
      }
      return method.apply(this, args)
    }
  }
}
