import { CommandError } from '../../command-error.js'
import { parseJson } from '../json.js'

/** The same as the client's default for `limits.responseBytes`. */
const MAX_BYTES = 32 * 2 ** 20

/** A response that has been read to its end. */
export interface Answer {
  url: string
  status: number
  /** The status is 2xx. */
  ok: boolean
  headers: Headers
  /** Undefined unless the body is JSON. */
  body: unknown
  format: 'JSON' | 'HTML' | 'XML' | 'text' | 'empty'
}

export async function readAnswer(response: Response): Promise<Answer> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length
    if (bytes > MAX_BYTES) {
      throw new CommandError(
        'limit-exceeded',
        'An answer is larger than 32 MiB. Add a filter or a page size to the URL.',
      )
    }
    chunks.push(chunk)
  }
  // The decoder drops a byte-order mark. The media type is not trusted, because PHP labels JSON as HTML by default.
  const text = new TextDecoder().decode(Buffer.concat(chunks)).trim()
  const body = parseJson(text)
  const { url, status, ok, headers } = response
  return { url, status, ok, headers, body, format: body === undefined ? otherFormat(text, headers) : 'JSON' }
}

function otherFormat(text: string, headers: Headers): Answer['format'] {
  if (text === '') return 'empty'
  if (!text.startsWith('<')) return 'text'
  return /html/i.test(headers.get('content-type') ?? '') || /^<(!doctype\s+)?html/i.test(text) ? 'HTML' : 'XML'
}
