import { parseArguments } from '../../arguments.js'
import { UsageError } from '../../command-error.js'
import { type Credentials, isCredentialParameter, readCredentials } from './credentials.js'
import { readSample, type Sample } from './sample.js'

export interface ProbeOptions {
  /** The only origin that gets requests. */
  apiOrigin: string
  /** The path of the client's `http.baseUrl`, with no slash at its end. The two paths below start with it. */
  basePath: string
  /** Where rows are created, and found under their ids. */
  path: string
  listPath: string
  /** The list's query, without credentials. */
  filters: Record<string, string[]>
  credentials: Credentials
  /** The origin of the app's page, if CORS is to be checked. */
  pageOrigin: string | undefined
  /** Present only with `--write`. */
  sample: Sample | undefined
  idField: string | undefined
  keyHeader: string
  timeoutMs: number
}

/** Checks the command's arguments. The result is `undefined` if the user has asked for help. */
export async function readOptions(args: string[]): Promise<ProbeOptions | undefined> {
  const { values, positionals } = parseArguments({
    args,
    allowPositionals: true,
    options: {
      header: { type: 'string', short: 'H', multiple: true, default: [] },
      'header-env': { type: 'string', multiple: true, default: [] },
      origin: { type: 'string' },
      write: { type: 'boolean', default: false },
      body: { type: 'string' },
      'text-field': { type: 'string' },
      'id-field': { type: 'string' },
      'key-header': { type: 'string', default: 'Idempotency-Key' },
      list: { type: 'string' },
      'base-url': { type: 'string' },
      timeout: { type: 'string', default: '15' },
      help: { type: 'boolean', short: 'h' },
    },
  })
  if (values.help) return undefined

  const [address, ...others] = positionals
  if (!address || others.length > 0)
    throw new UsageError('Name one collection URL. Put quotes around a header or a body.')
  const url = httpUrl(address, 'The collection URL')
  const folder = url.origin + url.pathname.replace(/\/?$/, '/')
  const list = values.list === undefined ? url : httpUrl(values.list, '--list', folder)
  const base = httpUrl(values['base-url'] ?? '/', '--base-url', url.origin)
  const basePath = base.pathname.replace(/\/$/, '')
  if (list.origin !== url.origin) throw new UsageError('--list must have the same origin as the collection URL.')
  if (base.origin !== url.origin || ![url, list].every(({ pathname }) => pathname.startsWith(`${basePath}/`))) {
    throw new UsageError('The collection URL must start with --base-url, and be longer.')
  }

  const { body, write, 'id-field': idField, 'key-header': keyHeader } = values
  if (write && body === undefined)
    throw new UsageError(`--write needs a valid new row, such as --body '{"title":"Test"}'.`)
  if (!write && body !== undefined)
    throw new UsageError('--body is used only with --write, which allows the probe to write.')
  if (!/^[\w-]+$/.test(keyHeader))
    throw new UsageError('--key-header must be the name of a header, such as X-Request-Id.')
  const seconds = Number(values.timeout)
  if (!(seconds > 0 && seconds <= 300))
    throw new UsageError('--timeout must be a number of seconds, above 0 and at most 300.')

  const filterNames = [...list.searchParams.keys()].filter((name) => !isCredentialParameter(name))
  return {
    apiOrigin: url.origin,
    basePath,
    path: url.pathname,
    listPath: list.pathname,
    filters: Object.fromEntries(filterNames.map((name) => [name, list.searchParams.getAll(name)])),
    credentials: readCredentials([url, list], values.header, values['header-env']),
    pageOrigin: values.origin === undefined ? undefined : httpUrl(values.origin, '--origin').origin,
    sample: body === undefined ? undefined : await readSample(body, values['text-field'], idField),
    idField,
    keyHeader,
    timeoutMs: Math.ceil(seconds * 1000),
  }
}

function httpUrl(text: string, what: string, base?: string): URL {
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new UsageError(`${what} must be a valid URL that starts with http:// or https://.`)
}
