import type { CompressionStats } from './stats.js'

/** The same response, whose body is counted as the caller reads it. Nothing is buffered. */
export function measured(response: Response, totals: CompressionStats['responses']): Response {
  const { body, status, headers } = response
  // The constructor refuses a status above 599, and a body with one that has none.
  if (!body || status > 599 || [204, 205, 304].includes(status)) return response

  let decodedBytes = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      decodedBytes += chunk.byteLength
      controller.enqueue(chunk)
    },
    flush() {
      totals.count++
      totals.decodedBytes += decodedBytes
      const length = headers.get('content-length') ?? ''
      if (!/^\d+$/.test(length)) return
      totals.measured.count++
      totals.measured.wireBytes += Number(length)
      totals.measured.decodedBytes += decodedBytes
    },
  })
  return standingFor(response, new Response(body.pipeThrough(counter), { status, headers }))
}

/** Carries over what only fetch can set. */
function standingFor(original: Response, copy: Response): Response {
  for (const field of ['url', 'type', 'redirected', 'statusText'] as const) {
    Object.defineProperty(copy, field, { value: original[field] })
  }
  return Object.defineProperty(copy, 'clone', { value: () => standingFor(copy, Response.prototype.clone.call(copy)) })
}
