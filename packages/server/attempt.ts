import { createHash } from 'node:crypto'
import { readBody } from './body.js'
import { ServerError } from './errors.js'
import { KEY_RULE, parseKey } from './key-header.js'
import { problem } from './problem.js'

/** One request under a key. Both fields are digests, so neither an account nor a payload is stored. */
export interface Attempt {
  /** The key within its account. */
  id: string
  /** Method, path, query and body. Not the host or the headers: a retry may bring a new token to another instance. */
  fingerprint: string
}

const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS'])

/** Identifies a request: its attempt, undefined if it needs no key, or the response that refuses it. */
export async function readAttempt(
  request: Request,
  account: string,
  { required, maxRequestBytes }: { required: boolean; maxRequestBytes: number },
): Promise<Attempt | Response | undefined> {
  if (typeof account !== 'string' || account === '') {
    throw new ServerError('invalid-config', 'Keys are scoped to an account. Authenticate first, and pass its id.')
  }
  if (request.bodyUsed) {
    throw new ServerError(
      'invalid-config',
      "The request's body has been read. Read it in the handler, or read a clone.",
    )
  }
  if (SAFE_METHODS.has(request.method)) return undefined

  const header = request.headers.get('Idempotency-Key')
  if (header === null && required) return problem(400, 'idempotency-key-missing', KEY_RULE)
  const key = header === null ? null : parseKey(header)
  if (key === undefined) return problem(400, 'idempotency-key-invalid', KEY_RULE)

  // Read with or without a key, so that a slow upload never holds a transaction open.
  const body = await readBody(request.clone(), maxRequestBytes)
  if (!body) return problem(413, 'request-too-large', `Send a body of at most ${maxRequestBytes} bytes.`)
  if (key === null) return undefined

  const { pathname, search } = new URL(request.url)
  return { id: digest([account, key]), fingerprint: digest([request.method, pathname, search], body) }
}

function digest(fields: string[], body: Uint8Array = new Uint8Array()): string {
  return createHash('sha256').update(JSON.stringify(fields)).update(body).digest('base64url')
}
