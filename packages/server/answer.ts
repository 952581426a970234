import { readBody } from './body.js'
import { ServerError } from './errors.js'

/** A response that has been read to its end, and so can be stored and sent any number of times. */
export interface Answer {
  status: number
  headers: [name: string, value: string][]
  body: Buffer<ArrayBuffer>
}

/** Consumes `response`. */
export async function readAnswer(response: Response, maxBytes: number): Promise<Answer> {
  const body = await readBody(response, maxBytes)
  if (body) return { status: response.status, headers: [...response.headers], body }
  await response.body?.cancel()
  throw new ServerError(
    'limit-exceeded',
    `The response is over ${maxBytes} bytes, so nothing was committed. Return less, or raise maxResponseBytes.`,
  )
}

/** A fresh response for `answer`. */
export function toResponse({ status, headers, body }: Answer): Response {
  // A 204 refuses even an empty body.
  return new Response(body.length > 0 ? body : null, { status, headers })
}
