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
 * Patches `handles` so that consecutive writes to a file are buffered and made as one. SQLite writes each page of its
 * write-ahead log in two calls, and the cost of a commit depends on the number of calls, not of bytes.
 *
 * Commits stay durable, because SQLite always calls `flush` before it reports a commit. Like every other operation,
 * `flush` first writes the buffer, and throws if that write fails. Only a read of another file leaves the buffer alone,
 * as when a checkpoint copies pages from the log.
 */
export function coalesceWrites(handles: AccessHandle): void {
  const { write } = handles
  const buffer = new Uint8Array(CAPACITY)
  let buffered: { handle: AccessHandle; at: number; length: number } | undefined

  function writeBuffered(): void {
    if (!buffered) return
    const { handle, at, length } = buffered
    buffered = undefined
    // Use the same message as the pool does for an incomplete write, so that `isOutOfSpace` recognises a full disk.
    if (write.call(handle, buffer.subarray(0, length), { at }) !== length) throw new Error('Unknown write() failure.')
  }

  handles.write = function (bytes, { at }) {
    const isContiguous =
      buffered?.handle === this &&
      at === buffered.at + buffered.length &&
      buffered.length + bytes.byteLength <= CAPACITY
    if (!isContiguous) writeBuffered()
    // Buffer only a Uint8Array that fits. The pool writes its own file headers from other array types.
    if (!(bytes instanceof Uint8Array) || bytes.length > CAPACITY) return write.call(this, bytes, { at })
    buffered ??= { handle: this, at, length: 0 }
    buffer.set(bytes, buffered.length)
    buffered.length += bytes.length
    return bytes.length
  }

  for (const name of ['read', 'getSize', 'truncate', 'flush', 'close'] as const) {
    const method = handles[name] as (...args: unknown[]) => unknown
    handles[name] = function (...args: unknown[]) {
      try {
        if (name !== 'read' || buffered?.handle === this) writeBuffered()
      } catch (error) {
        // `close` must release the file even if the write fails. Data that was never flushed belongs to no commit.
        if (name !== 'close') throw error
      }
      return method.apply(this, args)
    }
  }
}
