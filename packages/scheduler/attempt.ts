import type { Parcel, Receipt } from 'holdfast'

/** A response as it is stored. */
export type Answer = NonNullable<Receipt['answer']>

/** The bounds on one request. */
export interface Bounds {
  timeoutMs: number
  responseBytes: number
}

/** Some APIs renew a credential in a header of every response. */
const CREDENTIAL_NAME = /auth|cookie|token|secret|session|csrf|xsrf|api-?key/

/** A login page or a captive portal would answer every other parcel in the same way, so this ends the round. */
const INTERCEPTED = 'A redirect or a web page came in place of the answer.'

/** Sends a parcel once. Rejects unless the API itself answers, and gives nothing if the answer is too large to keep. */
export async function attempt(parcel: Parcel, credentials: Headers, bounds: Bounds): Promise<Answer | undefined> {
  const response = await fetch(parcel.url, {
    method: parcel.method,
    headers: { ...parcel.headers, ...Object.fromEntries(credentials) },
    body: parcel.body,
    credentials: parcel.credentials,
    redirect: 'manual',
    // The browser's cache is shared by all accounts.
    cache: 'no-store',
    signal: AbortSignal.timeout(bounds.timeoutMs),
  })
  const { status } = response
  if (response.type === 'opaqueredirect' || status === 511) {
    await response.body?.cancel()
    throw new Error(INTERCEPTED)
  }
  // A refusal of credentials may quote them.
  if (status === 401) {
    await response.body?.cancel()
    return { status, headers: [], body: new ArrayBuffer(0) }
  }
  const body = await readUpTo(response, bounds.responseBytes)
  if (response.ok && isPage(response, body)) throw new Error(INTERCEPTED)
  const headers = [...response.headers].filter(([name]) => !credentials.has(name) && !CREDENTIAL_NAME.test(name))
  return body && { status, headers, body }
}

/** PHP labels JSON, and an empty body, as HTML unless it is told otherwise. */
function isPage({ headers }: Response, body: ArrayBuffer | undefined): boolean {
  const isLabelledHtml = /^text\/html/i.test(headers.get('content-type') ?? '')
  return isLabelledHtml && !/^\s*([[{]|$)/.test(new TextDecoder().decode(body))
}

/** Counts the bytes as they come, because Content-Length is not the decoded size. */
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
