import { unescape as percentDecode } from 'node:querystring'
import { parseHeaders } from '../../arguments.js'
import { UsageError } from '../../command-error.js'

/** A query parameter with such a name is a credential, and is sent with every request. Any other is a filter. */
const CREDENTIAL_PARAMETER =
  /token|secret|passw|credential|signature|jwt|api.?key|^(key|sig|code|auth|session(.?id)?)$/i

/** The values of these headers are ordinary words, which would otherwise be hidden all over the report. */
const PUBLIC_HEADER = /^(accept(-.+)?|content-type|origin|referer|user-agent)$/

export interface Credentials {
  headers: Headers
  query: URLSearchParams
  /** Each credential in every form in which a server may send it back. */
  secrets: string[]
}

export const isCredentialParameter = (name: string): boolean => CREDENTIAL_PARAMETER.test(name)

/** Collects the credentials from `--header`, from `--header-env`, and from the user info and query of the URLs. */
export function readCredentials(urls: URL[], headerLines: string[], variables: string[]): Credentials {
  const headers = parseHeaders([...headerLines, ...variables.flatMap(linesInVariable)])
  const query = new URLSearchParams()
  for (const { username, password, searchParams } of urls) {
    for (const [name, value] of searchParams) if (isCredentialParameter(name)) query.set(name, value)
    if (username === '' && password === '') continue
    const basic = `Basic ${Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString('base64')}`
    if ((headers.get('authorization') ?? basic) !== basic) {
      throw new UsageError('Give either a user name in the URL or an Authorization header, and not both.')
    }
    headers.set('authorization', basic)
  }
  const inHeaders = [...headers].flatMap(([name, value]) => (PUBLIC_HEADER.test(name) ? [] : secretsIn(name, value)))
  return { headers, query, secrets: [...inHeaders, ...query.values()].filter((secret) => secret !== '') }
}

function linesInVariable(variable: string): string[] {
  const text = process.env[variable]?.trim()
  if (!text)
    throw new UsageError('--header-env must be the name of an environment variable that is set, without a "$".')
  return text.split(/\s*\n\s*/)
}

/** A server may echo a part of a header: the token without its scheme, one cookie, or a decoded password. */
function secretsIn(name: string, value: string): string[] {
  if (name === 'cookie') {
    const cookies = value.split(';').map((cookie) => cookie.replace(/^[^=]*=/, '').replace(/^"|"$/g, ''))
    return [value, ...cookies, ...cookies.map((cookie) => percentDecode(cookie))]
  }
  const [, scheme = '', token = ''] = /^(\S+)\s+(.+)$/.exec(value) ?? []
  const decoded = scheme.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : ''
  const [, user = '', password = ''] = /^([^:]*):(.*)$/s.exec(decoded) ?? []
  const quoted = Array.from(token.matchAll(/"([^"]+)"/g), ([, text = '']) => text)
  return [value, token, user, password, ...quoted]
}
