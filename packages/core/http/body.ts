import { HoldfastError, type Limits } from '../model/index.js'
import { jsonGauge } from './json-gauge.js'

export interface Body {
  /** The parsed JSON, or else the text. Absent if the body is empty. */
  body: unknown
  /** Why the body is of no use as JSON. */
  fault?: HoldfastError
  /** A web page, as from a login form or a captive portal. */
  isPage?: boolean
}

/** Reads a body under the limits. It rejects only if the connection fails or the signal aborts. */
export async function readBody(response: Response, url: string, limits: Limits, signal: AbortSignal): Promise<Body> {
  const type = response.headers.get('content-type')
  const encoding = response.headers.get('content-encoding') ?? 'identity'
  const source = `The response from ${new URL(url).host} (${type ?? 'no media type'}, encoding ${encoding})`
  const failure = (code: 'limit-exceeded' | 'invalid-response', problem: string): HoldfastError =>
    new HoldfastError(code, `${source} ${problem}.`, { httpStatus: response.status })

  const decoder = new TextDecoder('utf-8', { fatal: true })
  const gauge = jsonGauge(limits)
  let text = ''
  let fault: HoldfastError | undefined
  const decode = (chunk?: Uint8Array): void => {
    const passed = chunk && gauge(chunk)
    if (passed) fault = failure('limit-exceeded', `is over limits.${passed} (${limits[passed]})`)
    try {
      text += decoder.decode(chunk, { stream: !!chunk })
    } catch {
      fault ??= failure('invalid-response', 'is not UTF-8')
    }
  }

  const reader = response.body?.getReader()
  const stop = (): void => void reader?.cancel().catch(() => {})
  signal.addEventListener('abort', stop)
  for (let done = !reader; !done && !fault; ) {
    const next = await reader?.read()
    signal.throwIfAborted()
    decode(next?.value)
    done = !!next?.done
  }
  if (fault) stop()

  // PHP labels JSON as HTML unless it is told otherwise.
  const isPage = /^text\/html/i.test(type ?? '') ? !/^\s*[[{]/.test(text) : /^\s*<(!doctype\s+)?html/i.test(text)
  if (fault) return { body: undefined, fault, isPage }
  if (text.trim() === '') return { body: undefined }
  try {
    return { body: JSON.parse(text) }
  } catch {
    return { body: text, fault: failure('invalid-response', 'is not valid JSON'), isPage }
  }
}
