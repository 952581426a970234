/** Reads a body to its end. Undefined as soon as it is longer than `maxBytes`. */
export async function readBody(
  message: Request | Response,
  maxBytes: number,
): Promise<Buffer<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = []
  let size = 0
  // Cancelling a cloned body waits for its twin, which nobody will read.
  for await (const chunk of message.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.byteLength
    if (size > maxBytes) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
