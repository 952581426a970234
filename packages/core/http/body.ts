import { type BigInteger, type Digest, HoldfastError, type Limits, nextTask, parseExactly } from '../model/index.js'
import { jsonGauge } from './json-gauge.js'

export interface Body {
  /** The parsed JSON, or else the text. Absent if the body is empty. */
  body: unknown
  /** Why the body cannot be used. */
  fault?: HoldfastError
  /** A web page, as from a login form or a captive portal. */
  isPage?: boolean
  /** Text in another format, such as XML or CSV, which only the app's own functions can read. */
  isText?: boolean
  /** The strings in `body` that were integers beyond 2^53. */
  bigIntegers?: BigInteger[]
}

/** One line of CSV or NDJSON may happen to be valid JSON, so a body with such a type is never parsed. */
const TEXT_FORMAT = /^[^;]*(nd-?json|json-?l|json-seq|csv|tab-separated|[/+]xml)/i

/** Recognises NDJSON without an NDJSON content type: one object on the first line, and another starting on the next. */
const JSON_LINES = /^\s*\{.*\}\r?\n\{/

/** A large body is checked and decoded in tasks of about this size, and then parsed in a task of its own. */
const BYTES_PER_TASK = 64 * 2 ** 10

/** Told the decoded size of each JSON body, and how long parsing it took. */
export type OnBody = (bytes: number, parseMs: number) => void

/** Reads a body under the limits. It rejects only if the connection fails or the signal aborts. */
export async function readBody(
  response: Response,
  url: string,
  limits: Limits,
  signal: AbortSignal,
  { onBody, digest }: { onBody?: OnBody; digest?: Digest } = {},
): Promise<Body> {
  const type = response.headers.get('content-type')
  function failure(code: 'limit-exceeded' | 'invalid-response', problem: string): HoldfastError {
    const encoding = response.headers.get('content-encoding') ?? 'identity'
    const source = `The response from ${new URL(url).host} (${type ?? 'no media type'}, encoding ${encoding})`
    return new HoldfastError(code, `${source} ${problem}.`, { httpStatus: response.status })
  }

  const isTextFormat = TEXT_FORMAT.test(type ?? '')
  // JSON is always UTF-8, whatever the Content-Type header says.
  const charset = (isTextFormat && /charset="?([\w-]+)/i.exec(type ?? '')?.[1]) || 'UTF-8'
  const gauge = jsonGauge(
    isTextFormat ? { ...limits, depth: Infinity, responseItems: Infinity, responseObjects: Infinity } : limits,
  )
  let decoder: TextDecoder | undefined
  let text = ''
  let bytes = 0
  let fault: HoldfastError | undefined
  const decode = (chunk?: Uint8Array): void => {
    const passed = chunk && gauge(chunk)
    if (passed) fault = failure('limit-exceeded', `is over limits.${passed} (${limits[passed]})`)
    try {
      decoder ??= new TextDecoder(charset, { fatal: true })
      text += decoder.decode(chunk, { stream: !!chunk })
    } catch {
      fault ??= failure('invalid-response', `is not ${charset}`)
    }
  }

  const reader = response.body?.getReader()
  const stop = (): void => void reader?.cancel().catch(() => {})
  signal.addEventListener('abort', stop)
  for (let done = !reader; !done && !fault; ) {
    const next = await reader?.read()
    signal.throwIfAborted()
    const chunk = next?.value ?? new Uint8Array()
    for (let start = 0; start < chunk.length && !fault; start += BYTES_PER_TASK) {
      const part = chunk.subarray(start, start + BYTES_PER_TASK)
      decode(part)
      digest?.add(part)
      bytes += part.length
      if (bytes % BYTES_PER_TASK < part.length) await nextTask()
    }
    done = !!next?.done
    if (done) decode()
  }
  if (fault) stop()
  else if (bytes > BYTES_PER_TASK) await nextTask()

  // PHP labels JSON as HTML unless it is told otherwise.
  const isPage = /^text\/html/i.test(type ?? '') ? !/^\s*[[{]/.test(text) : /^\s*<(!doctype\s+)?html/i.test(text)
  if (fault) return { body: undefined, fault, isPage }
  if (text.trim() === '') return { body: undefined }
  if (isTextFormat) return { body: text, isText: true, isPage }
  try {
    const startedAt = performance.now()
    const { value, bigIntegers } = parseExactly(text)
    onBody?.(bytes, performance.now() - startedAt)
    return bigIntegers ? { body: value, bigIntegers } : { body: value }
  } catch {
    const isMeantAsJson = /json/i.test(type ?? '') || (/^\s*[[{]/.test(text) && !JSON_LINES.test(text))
    if (!isMeantAsJson && !isPage) return { body: text, isText: true }
    return { body: text, fault: failure('invalid-response', 'is not valid JSON'), isPage }
  }
}
