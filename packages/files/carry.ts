import type { CarryContext } from './port.js'

/**
 * Node's fetch keeps a copy of a body in memory, unless it has `redirect: 'error'`. Up to this size, that copy is
 * acceptable.
 */
const COPYABLE_BYTES = 8 * 2 ** 20

/** Sends a request whose body is a Blob, and reports its progress where the platform can. */
export function carry(url: string, init: RequestInit, context: CarryContext): Promise<Response> {
  const { body } = init
  if (!(body instanceof Blob)) return context.fetch(url, init)
  if (typeof XMLHttpRequest === 'undefined') return carryCounted(url, init, body, context)
  // XMLHttpRequest always sends cookies to the page's own origin.
  const needsFetch = context.mustUseFetch || (init.credentials === 'omit' && new URL(url).origin === location.origin)
  return needsFetch || wouldBeCached(init) ? context.fetch(url, init) : carryByXhr(url, init, body, context)
}

/**
 * Firefox keeps the answer to a PATCH in its disk cache, which all accounts share, and XMLHttpRequest cannot forbid
 * that. The answer to a tus upload is empty, so that one can still report its progress.
 */
function wouldBeCached({ method, headers }: RequestInit): boolean {
  return method === 'PATCH' && navigator.userAgent.includes('Firefox/') && !new Headers(headers).has('tus-resumable')
}

/** Outside a browser, fetch reads a Blob through its `stream` method, so the bytes can be counted there. */
async function carryCounted(
  url: string,
  init: RequestInit,
  blob: Blob,
  { fetch, onProgress }: CarryContext,
): Promise<Response> {
  const stream = (): ReadableStream<Uint8Array> => {
    let sentBytes = 0
    const reader = blob.stream().getReader()
    return new ReadableStream({
      async pull(controller) {
        onProgress(sentBytes)
        const { value } = await reader.read()
        if (!value) return controller.close()
        sentBytes += value.byteLength
        controller.enqueue(value)
      },
      cancel: (reason) => reader.cancel(reason),
    })
  }
  // A body that is copied is read all at once, so counting it would say nothing of what has been sent.
  if (blob.size <= COPYABLE_BYTES) return fetch(url, init)
  try {
    return await fetch(url, {
      ...init,
      body: Object.assign(new Blob([blob]), { stream }),
      redirect: 'error',
      window: null,
    })
  } catch (error) {
    if (Object(error).cause?.message === 'unexpected redirect') return hiddenRedirect()
    throw error
  }
}

/** A browser's fetch reports no progress for a Blob. */
function carryByXhr(url: string, init: RequestInit, blob: Blob, { onProgress }: CarryContext): Promise<Response> {
  const { method = 'POST', signal } = init
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const xhr = new XMLHttpRequest()
    const abort = (): void => xhr.abort()
    xhr.open(method, url)
    xhr.responseType = 'blob'
    xhr.withCredentials = init.credentials === 'include'
    for (const [name, value] of new Headers(init.headers)) xhr.setRequestHeader(name, value)
    xhr.upload.onprogress = ({ loaded }) => onProgress(loaded)
    xhr.onloadend = () => {
      signal?.removeEventListener('abort', abort)
      if (xhr.status < 200 || xhr.status > 599) reject(signal?.reason ?? new TypeError('The upload got no answer.'))
      // XMLHttpRequest follows redirects, and the page that it ends on must not be taken for the answer to the write.
      else resolve(xhr.responseURL === url.replace(/#.*/s, '') ? responseOf(xhr) : hiddenRedirect())
    }
    signal?.addEventListener('abort', abort)
    onProgress(0)
    xhr.send(blob)
  })
}

function responseOf(xhr: XMLHttpRequest): Response {
  const lines = xhr.getAllResponseHeaders().matchAll(/^([^:\r\n]+): (.*)$/gm)
  const headers = [...lines].map(([, name = '', value = '']): [string, string] => [name, value])
  return new Response([204, 205, 304].includes(xhr.status) ? null : xhr.response, { status: xhr.status, headers })
}

/** A response with status 0, which is how a browser reports the redirect of any other write. */
function hiddenRedirect(): Response {
  return Response.error()
}
