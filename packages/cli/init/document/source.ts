import { createReadStream, existsSync } from 'node:fs'
import { relative } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { CommandError } from '../../command-error.js'
import { BYTES_LIMIT_TEXT, LIMITS, limitExceeded } from '../limits.js'

const ACCEPT = 'application/json, application/yaml;q=0.9, */*;q=0.8'
const SOURCE_ADVICE = 'Give the path of a file, or a URL that starts with http:// or https://.'

export const isWebUrl = (url: URL): boolean => url.protocol === 'http:' || url.protocol === 'https:'

/** Turns the command's argument, which is a URL or the path of a file, into a URL. */
export function urlOfSource(source: string): URL {
  if (!/^(https?|file):\/\//i.test(source)) return urlOfPath(source)
  if (!URL.canParse(source)) throw new CommandError('invalid-arguments', "The document's URL is not valid.")
  const url = new URL(source)
  if (!url.username && !url.password) return url
  throw new CommandError(
    'invalid-arguments',
    'Give credentials with --header "Authorization: ...", and not in the URL.',
  )
}

/** A URL whose scheme is missing or misspelt looks like a path. It is not printed if it has a query or a user. */
function urlOfPath(path: string): URL {
  if (!/[?#]|[^/\\]@/.test(path) || existsSync(path)) return pathToFileURL(path)
  throw new CommandError('file-unavailable', `No file has that name. ${SOURCE_ADVICE}`)
}

/** Names a document in a message. A URL's user and query are left out, because they may hold a secret. */
export function displayName(url: URL): string {
  if (url.protocol === 'file:' && url.host === '' && !/%2f/i.test(url.pathname))
    return relative('.', fileURLToPath(url)) || '.'
  return `${url.protocol}//${url.host}${url.pathname}`
}

/** Reads files and URLs, within one limit on their total size. */
export class SourceReader {
  readonly #origin: string
  readonly #headers: Headers
  #bytes = 0

  /** `headers` are sent only to the origin of `source`. */
  constructor(source: URL, headers: Headers) {
    this.#origin = source.origin
    this.#headers = headers
  }

  /** The result's `url` is the one that redirects have led to. */
  async read(url: URL): Promise<{ url: URL; bytes: Uint8Array }> {
    try {
      return isWebUrl(url) ? await this.#download(url) : { url, bytes: await this.#collect(createReadStream(url)) }
    } catch (error) {
      if (error instanceof CommandError) throw error
      const code = isWebUrl(url) ? 'request-failed' : 'file-unavailable'
      const advice = isWebUrl(url) ? 'Check the URL, and that the server runs.' : SOURCE_ADVICE
      throw new CommandError(code, `Could not read ${displayName(url)} (${reasonOf(error)}). ${advice}`)
    }
  }

  async #download(first: URL): Promise<{ url: URL; bytes: Uint8Array }> {
    const signal = AbortSignal.timeout(LIMITS.timeoutMs)
    let url = first
    // `fetch` would carry a header such as X-Api-Key to another origin, so redirects are followed here.
    for (let redirects = 0; redirects <= LIMITS.redirects && isWebUrl(url); redirects++) {
      const headers = new Headers(url.origin === this.#origin ? this.#headers : {})
      if (!headers.has('Accept')) headers.set('Accept', ACCEPT)
      const response = await fetch(url, { headers, signal, redirect: 'manual' })
      if (response.ok) return { url, bytes: await this.#collect(response.body ?? []) }

      await response.body?.cancel()
      const location = response.status < 400 && response.headers.get('Location')
      if (!location) throw refused(url, response.status)
      url = new URL(location, url)
    }
    const problem = `redirects more than ${LIMITS.redirects} times, or to something other than HTTP`
    throw new CommandError('request-failed', `${displayName(first)} ${problem}.`)
  }

  async #collect(stream: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Uint8Array> {
    const chunks: Uint8Array[] = []
    for await (const chunk of stream) {
      this.#bytes += chunk.length
      if (this.#bytes > LIMITS.bytes) throw limitExceeded(`The document is larger than ${BYTES_LIMIT_TEXT}.`)
      chunks.push(chunk)
    }
    return Buffer.concat(chunks)
  }
}

function refused(url: URL, status: number): CommandError {
  const advice =
    status === 401 || status === 403 ? 'Give credentials with --header "Authorization: ...".' : 'Check the URL.'
  return new CommandError('request-failed', `${displayName(url)} answered with status ${status}. ${advice}`)
}

/** An error's own message may quote the whole URL, so only its code is shown. */
function reasonOf(error: unknown): string {
  const { name, code, cause } = error as NodeJS.ErrnoException
  if (name === 'TimeoutError') return `not finished within ${LIMITS.timeoutMs / 1000} seconds`
  return (cause as NodeJS.ErrnoException | undefined)?.code ?? code ?? 'the request failed'
}
