import { internal } from 'holdfast/cache'

/** A whole body, or the chunks that were read of one that is too large. The rest is then still in the response. */
export type Read = { whole: Uint8Array<ArrayBuffer> } | { begun: Uint8Array[] }

/** Counts decoded bytes, since Content-Length says nothing of what a compressed body expands to. */
export async function readUpTo(limit: number, { body, headers }: Response): Promise<Read> {
  if (!body) return { whole: new Uint8Array(0) }
  if (Number(headers.get('content-length')) > limit) return { begun: [] }

  const reader = body.getReader()
  const chunks: Uint8Array[] = []
  let length = 0
  while (length <= limit) {
    const { done, value } = await reader.read()
    if (done) return { whole: concat(chunks, length) }
    chunks.push(value)
    length += value.byteLength
  }
  reader.releaseLock()
  return { begun: chunks }
}

/** The chunks that were read, and then the rest. `signal` ends it, as it would end a fetch of the caller's own. */
export function resume(begun: Uint8Array[], rest: ReadableStream<Uint8Array>, signal?: AbortSignal): ReadableStream {
  const follower = signal && follow(signal)
  const replay = new TransformStream<Uint8Array, Uint8Array>({
    start(controller) {
      for (const chunk of begun.splice(0)) controller.enqueue(chunk)
    },
    // This is also what keeps the follower alive for as long as the stream is.
    flush: () => follower?.stop(),
  })
  return rest.pipeThrough(replay, { signal: follower?.controller.signal })
}

const abandoned = new FinalizationRegistry<() => void>((stop) => stop())

/** The signal holds its follower weakly: one that lives as long as the client must not keep every unread body. */
function follow(signal: AbortSignal): { controller: AbortController; stop(): void } {
  const controller = new AbortController()
  const held = new WeakRef(controller)
  const stop = internal.onAbort(signal, () => held.deref()?.abort(signal.reason))
  abandoned.register(controller, stop)
  if (signal.aborted) controller.abort(signal.reason)
  return { controller, stop }
}

/** Frees the connection of a response that nobody will read. */
export function discard({ body }: Response): void {
  body?.cancel().catch(() => {})
}

function concat(chunks: Uint8Array[], length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length)
  let offset = 0
  for (const chunk of chunks) {
    bytes.set(chunk, offset)
    offset += chunk.byteLength
  }
  return bytes
}
