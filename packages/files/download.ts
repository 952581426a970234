import { dequal } from 'dequal'
import { HoldfastError } from 'holdfast'
import type { DownloadContext } from './port.js'

const MAX_REDIRECTS = 5

/** Gives a file's bytes to `keep`. The stream fails if the download is cut off, falls silent or is too large. */
export async function download<T>(
  address: string,
  context: DownloadContext,
  keep: (bytes: ReadableStream<Uint8Array>, type: string) => Promise<T>,
): Promise<T> {
  const { timeoutMs, maxBytes } = context
  // `keep` may wrap the stream's error, so the reason why the download has stopped is kept here.
  const stop = new AbortController()
  const signal = AbortSignal.any([context.signal, stop.signal])

  /** Waits for the network, for as long as a request may take. */
  async function receive<Value>(arrival: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => stop.abort(failed('the server did not answer in time')), timeoutMs)
    try {
      return await arrival
    } catch (cause) {
      stop.abort(cause instanceof HoldfastError ? cause : failed('the connection failed'))
      throw signal.reason
    } finally {
      clearTimeout(timer)
    }
  }

  function checkSize(bytes: number): void {
    if (bytes > maxBytes)
      stop.abort(new HoldfastError('limit-exceeded', `The file is over limits.fileBytes (${maxBytes}).`))
    signal.throwIfAborted()
  }

  try {
    const url = resolved(address, new URL(context.baseUrl.pathname.replace(/\/?$/, '/'), context.baseUrl))
    const response = await receive(follow(url, { ...context, signal }))
    checkIsFile(response, url)
    checkSize(Number(response.headers.get('content-length')))
    const reader = (response.body ?? new Blob([]).stream()).getReader()
    let size = 0
    const bytes = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const { value } = await receive(reader.read())
        if (!value) return controller.close()
        size += value.byteLength
        checkSize(size)
        controller.enqueue(value)
      },
    })
    return await keep(bytes, response.headers.get('content-type') ?? '')
  } catch (error) {
    throw signal.aborted ? signal.reason : error
  } finally {
    stop.abort()
  }
}

/** Whether the file at `url` has exactly these bytes. Once `enoughBytes` have matched, the rest is not compared. */
export function isStoredAt(
  url: string,
  blob: Blob,
  context: DownloadContext,
  enoughBytes = Infinity,
): Promise<boolean> {
  return download(url, context, async (bytes) => {
    const reader = bytes.getReader()
    for (let offset = 0; offset < enoughBytes; ) {
      const { value } = await reader.read()
      if (!value) return offset === blob.size
      const own = await blob.slice(offset, offset + value.byteLength).arrayBuffer()
      if (!dequal(new Uint8Array(own), new Uint8Array(value))) return false
      offset += value.byteLength
    }
    return true
  })
}

/** Follows redirects one by one, so that the account's headers go only to the API's origin. */
async function follow(first: URL, { baseUrl, fetch, fetchFollowing, signal }: DownloadContext): Promise<Response> {
  let url = first
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    // The browser's own cache would outlive a logout.
    const init = { signal, cache: 'no-store', headers: { accept: '*/*' } } as const
    if (url.origin !== baseUrl.origin) return fetch(url.href, { ...init, credentials: 'omit' })
    const response = await fetch(url.href, { ...init, redirect: 'manual' })
    // A browser hides where a redirect leads, so it has to follow that itself.
    if (response.type === 'opaqueredirect') return fetchFollowing(url.href, init)
    const location = response.status >= 300 && response.status < 400 && response.headers.get('location')
    if (!location) return response
    await response.body?.cancel()
    url = resolved(location, url)
  }
  throw failed('there were too many redirects')
}

function resolved(address: string, base: URL): URL {
  if (URL.canParse(address, base)) return new URL(address, base)
  throw new HoldfastError('invalid-data', 'The server gave the file an address that is not a URL.')
}

/** Throws unless the response has the whole file. A login page or a captive portal answers 200 too. */
function checkIsFile({ status, headers }: Response, { pathname }: URL): void {
  if (status !== 200 && status !== 203) throw failed(`the server answered ${status}`, status)
  const isPage = /^\s*text\/html\b/i.test(headers.get('content-type') ?? '')
  const mayBePage =
    /\.html?$/i.test(pathname) || /^\s*attachment|filename/i.test(headers.get('content-disposition') ?? '')
  if (isPage && !mayBePage) throw failed('the answer was a web page, perhaps a login page')
}

/** The message leaves out the URL, which may be signed. */
function failed(problem: string, httpStatus?: number): HoldfastError {
  return new HoldfastError('request-failed', `The file could not be downloaded: ${problem}.`, { httpStatus })
}
