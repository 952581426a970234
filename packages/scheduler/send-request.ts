import type { Parcel, Receipt } from 'holdfast'

/** A response in the form in which it is stored for the page to read later. */
export type StoredResponse = NonNullable<Receipt['answer']>

/** The limits on the time and the response size of one request. */
export interface RequestLimits {
  timeoutMs: number
  responseBytes: number
}

/** Response headers with these names are not stored, because some APIs send a new credential in every response. */
const CREDENTIAL_NAME = /auth|cookie|token|secret|session|csrf|xsrf|api-?key/

/** A login page or a captive portal would answer all other requests too, so this error stops the sending. */
const INTERCEPTED = 'A redirect or a web page came in place of the answer.'

/**
 * Sends a request once. Rejects if no response arrives, or if the response does not come from the API itself. Resolves
 * to undefined if the response is too large to store.
 */
export async function sendRequest(
  parcel: Parcel,
  credentials: Headers,
  limits: RequestLimits,
): Promise<StoredResponse | undefined> {
  const response = await fetch(parcel.url, {
    method: parcel.method,
    headers: { ...parcel.headers, ...Object.fromEntries(credentials) },
    body: parcel.body,
    credentials: parcel.credentials,
    redirect: 'manual',
    // Bypass the browser's HTTP cache, because all accounts share it.
    cache: 'no-store',
    signal: AbortSignal.timeout(limits.timeoutMs),
  })
  const { status } = response
  if (response.type === 'opaqueredirect' || status === 511) {
    await response.body?.cancel()
    throw new Error(INTERCEPTED)
  }
  // A 401 response may repeat the credentials that it rejects, so store only its status.
  if (status === 401) {
    await response.body?.cancel()
    return { status, headers: [], body: new ArrayBuffer(0) }
  }
  const body = await readUpTo(response, limits.responseBytes)
  if (response.ok && isHtmlPage(response, body)) throw new Error(INTERCEPTED)
  const headers = [...response.headers].filter(([name]) => !credentials.has(name) && !CREDENTIAL_NAME.test(name))
  return body && { status, headers, body }
}

/** Checks the body as well as the Content-Type, because by default PHP labels JSON and empty bodies as HTML. */
function isHtmlPage({ headers }: Response, body: ArrayBuffer | undefined): boolean {
  const isLabelledHtml = /^text\/html/i.test(headers.get('content-type') ?? '')
  return isLabelledHtml && !/^\s*([[{]|$)/.test(new TextDecoder().decode(body))
}

/**
 * Reads the body, or resolves to undefined if it is larger than `limit`. It counts the bytes as they arrive, because
 * Content-Length gives the size before decompression.
 */
async function readUpTo({ body }: Response, limit: number): Promise<ArrayBuffer | undefined> {
  const chunks: Uint8Array<ArrayBuffer>[] = []
  let size = 0
  for await (const chunk of body ?? []) {
    size += chunk.byteLength
    if (size > limit) return undefined
    chunks.push(chunk)
  }
  return new Blob(chunks).arrayBuffer()
}
