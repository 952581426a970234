/** A request's body as fetch would send it, with the headers that it would have. */
export interface PlainBody {
  bytes: Uint8Array<ArrayBuffer>
  headers: Headers
}

const ALREADY_COMPRESSED =
  /^(image\/(?!svg)|audio\/|video\/|font\/woff|application\/((x-)?(gzip|zip|bzip2|xz|zstd|7z-compressed)|pdf|[^;]+\+zip)\s*(;|$))/i

/** Each of these speaks of the exact bytes, and would be false of the compressed ones. */
const BOUND_TO_BYTES = ['content-encoding', 'content-range', 'content-digest', 'repr-digest', 'digest', 'content-md5']

/** The client marks a request that carries files, which may be too large for memory. */
const IS_UPLOAD = Symbol.for('holdfast.upload')

/** undefined for a body that is to be left alone. It copies what it needs before its first wait. */
export async function readPlainBody(init: RequestInit): Promise<PlainBody | undefined> {
  const { body, headers: given } = init
  if (IS_UPLOAD in init) return undefined
  // A stream cannot be sent twice, and a form gets a new boundary each time.
  const isRepeatable =
    typeof body === 'string' ||
    body instanceof URLSearchParams ||
    body instanceof Blob ||
    body instanceof ArrayBuffer ||
    ArrayBuffer.isView(body)
  const headers = new Headers(given)
  if (!isRepeatable || BOUND_TO_BYTES.some((name) => headers.has(name))) return undefined

  // Fetch derives a Content-Type from the kind of body, which bytes no longer tell.
  const extracted = new Response(body)
  const type = headers.get('content-type') ?? extracted.headers.get('content-type')
  if (type !== null) headers.set('content-type', type)
  if (ALREADY_COMPRESSED.test(type ?? '')) return undefined
  return { bytes: new Uint8Array(await extracted.arrayBuffer()), headers }
}
