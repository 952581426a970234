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

/** Sends a parcel once. Rejects unless the API itself answers, and gives nothing if the answer is too large to keep. */
export async function attempt(parcel: Parcel, credentials: Headers, bounds: Bounds): Promise<Answer | undefined> {
  const response = await fetch(parcel.url, {
    method: parcel.method,
    headers: { ...parcel.headers, ...Object.fromEntries(credentials) },
    body: parcel.body,
    credentials: parcel.credentials,
    redirect: 'manual',
    signal: AbortSignal.timeout(bounds.timeoutMs),
  })
  const { status } = response
  if (isIntercepted(response)) {
    await response.body?.cancel()
    throw new Error('A redirect or a web page came in place of the answer.')
  }
  // A refusal of credentials may quote them.
  if (status === 401) {
    await response.body?.cancel()
    return { status, headers: [], body: new ArrayBuffer(0) }
  }
  const body = await readUpTo(response, bounds.responseBytes)
  const headers = [...response.headers].filter(([name]) => !credentials.has(name) && !CREDENTIAL_NAME.test(name))
  return body && { status, headers, body }
}

/** A login page or a captive portal would answer every other parcel in the same way. */
function isIntercepted({ type, status, ok, headers }: Response): boolean {
  return type === 'opaqueredirect' || status === 511 || (ok && /^text\/html/i.test(headers.get('content-type') ?? ''))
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
