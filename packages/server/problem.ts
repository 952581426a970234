import { STATUS_CODES } from 'node:http'

/** An RFC 9457 error response. `code` is for programs to branch on, and `detail` tells a person what to do. */
export function problem(status: number, code: string, detail: string, members: object = {}): Response {
  return new Response(JSON.stringify({ ...members, title: STATUS_CODES[status], status, code, detail }), {
    status,
    headers: { 'Content-Type': 'application/problem+json' },
  })
}
