import type { RemoteRequest } from 'holdfast'
import type { OwnRequestOptions, Upload } from './options.js'

/** A name that no file has, and that every kind of escaping changes. */
const PROBE = '\uFDD0 name'

/**
 * The app's request for a file. The user chose the file's name, so it must not change the route or break a header. The
 * app may or may not escape it. To find out, its function is also called with a name that is easy to recognise.
 */
export function requestFor(request: OwnRequestOptions['request'], { id, name, type, size }: Upload): RemoteRequest {
  const real = request({ id, name, type, size })
  if (/^[\w.-]+$/.test(name)) return real
  const probe = request({ id, name: PROBE, type, size })
  const escaped = (text: string, probed: string | undefined, replacement: string): string =>
    probed?.includes?.(PROBE) ? probed.split(PROBE).join(replacement) : text

  const inHeader = name.replace(/[^ -~]|["%;/\\]/gu, encodeURIComponent)
  const headers = Object.entries(real.headers ?? {}).map(([header, value]) => [
    header,
    escaped(value, probe.headers?.[header], inHeader),
  ])
  return {
    ...real,
    path: escaped(real.path, probe.path, encodeURIComponent(name)),
    headers: Object.fromEntries(headers),
  }
}

/** The headers with this Content-Type in place of any other. */
export function withContentType(headers: Record<string, string> | undefined, type: string): Record<string, string> {
  const result = new Headers(headers)
  result.set('content-type', type)
  return Object.fromEntries(result)
}

/** The headers for a request whose whole body is a file. A Content-Type that the app has set is kept. */
export function headersFor(
  headers: Record<string, string> | undefined,
  { type }: { type: string },
): Record<string, string> {
  return withContentType(headers, new Headers(headers).get('content-type') ?? mediaTypeOf({ type }))
}

export function mediaTypeOf({ type }: { type: string }): string {
  return type || 'application/octet-stream'
}
