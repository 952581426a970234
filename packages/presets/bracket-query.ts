import type { RemoteRequest } from 'holdfast'

/** Rails and PHP keep only the last value of `?tag=1&tag=2`. They read an array from `?tag[]=1&tag[]=2`. */
export function withBracketedArrays(request: RemoteRequest): RemoteRequest {
  if (!request.query) return request
  const entries = Object.entries(request.query).map(([name, value]) => [
    Array.isArray(value) && !name.endsWith('[]') ? `${name}[]` : name,
    value,
  ])
  return { ...request, query: Object.fromEntries(entries) }
}
