/** A bearer token, or the headers that a request needs. */
export type Credentials = string | Record<string, string>

export function headersFor(credentials: Credentials | undefined): Record<string, string> {
  return typeof credentials === 'string' ? { Authorization: `Bearer ${credentials}` } : (credentials ?? {})
}
