import { unescape as percentDecode } from 'node:querystring'
import { CommandError } from '../../command-error.js'
import { printNotice } from '../../terminal.js'
import { LIMITS, limitExceeded } from '../limits.js'
import type { InitOptions } from '../options.js'
import { asNode, isNode, type JsonNode } from './json.js'
import { parse, tooDeep } from './parse.js'
import { displayName, isWebUrl, SourceReader } from './source.js'

/** An OpenAPI document, together with the documents that it refers to if the user has allowed those. */
export class ApiDocument {
  root: JsonNode = {}
  /** One message for each `$ref` that was needed but could not be followed. */
  readonly warnings = new Set<string>()
  readonly url: URL
  readonly #contents = new Map<string, unknown>()
  readonly #targets = new WeakMap<JsonNode, URL>()

  private constructor(url: URL) {
    this.url = url
  }

  static async load(
    url: URL,
    { headers, followRefs }: Pick<InitOptions, 'headers' | 'followRefs'>,
  ): Promise<ApiDocument> {
    const document = new ApiDocument(url)
    const reader = new SourceReader(url, headers)
    // A loop over a set also visits what is added on the way.
    const addresses = new Set([withoutFragment(url)])
    for (const address of addresses) {
      if (addresses.size > LIMITS.documents)
        throw limitExceeded(`It refers to more than ${LIMITS.documents} documents.`)
      const name = displayName(new URL(address))
      printNotice(`Reading ${name}`)
      const source = await reader.read(new URL(address))
      const content = parse(source.bytes, name)
      if (document.#contents.size === 0) document.root = checkVersion(content, name)
      document.#contents.set(address, content).set(withoutFragment(source.url), content)

      for (const target of document.#findRefs(content, source.url, 0)) {
        if (followRefs && !document.#contents.has(withoutFragment(target))) addresses.add(withoutFragment(target))
      }
    }
    return document
  }

  get isSwagger2(): boolean {
    return this.root.openapi === undefined
  }

  /** What a node's `$ref` names. It is `undefined` if there is no `$ref`, or if that cannot be followed. */
  target(node: JsonNode): JsonNode | undefined {
    if (typeof node.$ref !== 'string') return undefined
    const url = this.#targets.get(node)
    if (url && !this.#contents.has(withoutFragment(url))) {
      this.warnings.add(
        `${displayName(url)} was not read, so what it describes is missing. Add --follow-refs to read it.`,
      )
      return undefined
    }
    const found = url && valueAtPointer(this.#contents.get(withoutFragment(url)), url.hash)
    if (found === undefined)
      this.warnings.add(`The $ref "${node.$ref.replace(/\?[^#]*/, '')}" leads to nothing that can be read.`)
    return found === undefined ? undefined : asNode(found)
  }

  /** Follows a chain of `$ref`s to its end. */
  resolve(value: unknown): JsonNode {
    const chain = new Set([asNode(value)])
    for (const node of chain) chain.add(this.target(node) ?? node)
    return [...chain].at(-1) ?? {}
  }

  /** Records where each `$ref` leads, which depends on the document that holds it. */
  #findRefs(value: unknown, base: URL, depth: number, found: URL[] = []): URL[] {
    if (typeof value !== 'object' || value === null) return found
    if (depth > LIMITS.depth) throw tooDeep()
    if (isNode(value) && typeof value.$ref === 'string' && URL.canParse(value.$ref, base)) {
      const target = new URL(value.$ref, base)
      // A document from the web must never make the command read this machine's files.
      if (isWebUrl(target) || (target.protocol === 'file:' && target.host === base.host && !isWebUrl(base))) {
        this.#targets.set(value, target)
        found.push(target)
      }
    }
    for (const child of Object.values(value)) this.#findRefs(child, base, depth + 1, found)
    return found
  }
}

function withoutFragment(url: URL): string {
  return url.href.replace(/#.*/, '')
}

/** Follows a JSON Pointer (RFC 6901) in a URL's fragment, such as `#/components/schemas/Task`. */
function valueAtPointer(content: unknown, fragment: string): unknown {
  const [anchor, ...steps] = percentDecode(fragment.slice(1)).split('/')
  if (anchor) return undefined
  return steps
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce((value, step) => (Object.hasOwn(Object(value), step) ? Object(value)[step] : undefined), content)
}

function checkVersion(content: unknown, name: string): JsonNode {
  const root = asNode(content)
  // In YAML without quotes, a version such as 2.0 is a number.
  const isVersion = (value: unknown, pattern: RegExp): boolean =>
    typeof value !== 'object' && pattern.test(String(value))
  if (isVersion(root.openapi, /^3(\.|$)/) || isVersion(root.swagger, /^2(\.|$)/)) return root
  throw new CommandError(
    'invalid-input',
    `${name} is not OpenAPI 3 or Swagger 2: it needs a field such as "openapi: 3.0.3" or "swagger: '2.0'".`,
  )
}
