import type { Fields } from './table.js'

/** A request, as the server and its faults see it. */
export interface ServerRequest {
  method: string
  /** Without the query. */
  path: string
  query: Record<string, string>
  /** Names are in lower case. */
  headers: Record<string, string>
  /** Parsed if it is JSON, and otherwise text. */
  body: unknown
}

/** A response. A string body is sent as it is, and any other as JSON. */
export interface Reply {
  status: number
  headers?: Record<string, string>
  body?: unknown
}

/** Ends a request early with an error reply. */
export class Refusal {
  readonly reply: Reply

  constructor(reply: Reply) {
    this.reply = reply
  }
}

/** A refusal in the form of RFC 9457. */
export function problem(status: number, detail: string, headers: Record<string, string> = {}): Refusal {
  return new Refusal({
    status,
    headers: { 'content-type': 'application/problem+json', ...headers },
    body: { status, detail },
  })
}

/** The reply that `handle` returns or refuses with. */
export function replyOf(handle: () => Reply): Reply {
  try {
    return handle()
  } catch (error) {
    if (error instanceof Refusal) return error.reply
    throw error
  }
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export async function readRequest(request: Request): Promise<ServerRequest> {
  const { pathname, searchParams } = new URL(request.url)
  return {
    method: request.method,
    path: pathname,
    query: Object.fromEntries(searchParams),
    headers: Object.fromEntries(request.headers),
    body: parseBody(await request.text()),
  }
}

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text || undefined
  }
}

export function toResponse({ status, headers, body }: Reply, { method, url }: Request): Response {
  const isJson = body !== undefined && typeof body !== 'string'
  const text = isJson ? JSON.stringify(body) : body
  const fields = new Headers(headers)
  if (isJson && !fields.has('content-type')) fields.set('content-type', 'application/json')
  const response = new Response(method === 'HEAD' ? undefined : text, { status, headers: fields })
  // Relative links resolve against it, and only a real fetch sets it.
  return Object.defineProperty(response, 'url', { value: url })
}
