import { isAlias, isCollection, isPair, isScalar, parseDocument } from 'yaml'
import { CommandError } from '../../command-error.js'
import { BYTES_LIMIT_TEXT, LIMITS, limitExceeded } from '../limits.js'

/** Parses JSON or YAML. `name` names the document in errors. */
export function parse(bytes: Uint8Array, name: string): unknown {
  const text = decode(bytes, name)
  if (text.trimStart().startsWith('<')) {
    const advice = 'Use the JSON or YAML document that the page shows. If it is a sign-in page, add --header.'
    throw new CommandError('invalid-input', `${name} is a web page or XML, and not an OpenAPI document. ${advice}`)
  }
  try {
    return JSON.parse(text)
  } catch {
    // JSON is also YAML, so the YAML parser can say where either of them is broken.
    return parseYaml(text.replace(/\r\n?/g, '\n'), name)
  }
}

function decode(bytes: Uint8Array, name: string): string {
  // Windows PowerShell writes a command's output as UTF-16 with a byte-order mark.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[Buffer.from(bytes.subarray(0, 2)).toString('hex')]
  try {
    return new TextDecoder(encoding ?? 'utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new CommandError('invalid-input', `${name} is not text in UTF-8. Save it in that encoding.`)
  }
}

function parseYaml(text: string, name: string): unknown {
  // The check for duplicate keys takes quadratic time. Without it the last one wins, as in JSON.
  const document = parseDocument(text, { schema: 'core', merge: true, uniqueKeys: false, logLevel: 'error' })
  try {
    if (document.errors[0]) throw document.errors[0]
    checkExpandedSize(document.contents)
    return document.toJS({ maxAliasCount: -1 })
  } catch (error) {
    if (error instanceof CommandError) throw error
    const [problem = ''] = (error as Error).message.split('\n')
    if (problem.includes('Maximum call stack')) throw tooDeep()
    throw new CommandError('invalid-input', `${name} is not valid JSON or YAML: ${problem.replace(/:$/, '')}.`)
  }
}

export function tooDeep(): CommandError {
  return limitExceeded(`The document is nested more than ${LIMITS.depth} levels deep.`)
}

/** A few aliases of aliases can stand for gigabytes. This adds up their size without expanding them. */
function checkExpandedSize(root: unknown): void {
  const anchorSizes = new Map<string, number>()
  let aliases = 0

  function sizeOf(node: unknown, depth: number): number {
    if (depth > LIMITS.depth) throw tooDeep()
    if (isPair(node)) return sizeOf(node.key, depth) + sizeOf(node.value, depth)
    if (isAlias(node)) {
      if (++aliases > LIMITS.yamlAliases) throw limitExceeded(`The YAML has more than ${LIMITS.yamlAliases} aliases.`)
      return anchorSizes.get(node.source) ?? 1
    }
    if (!isScalar(node) && !isCollection(node)) return 1

    // An alias inside its own anchor never ends.
    if (node.anchor) anchorSizes.set(node.anchor, Number.POSITIVE_INFINITY)
    const parts = isScalar(node) ? [String(node.value).length] : node.items.map((item) => sizeOf(item, depth + 1))
    const size = parts.reduce((sum, part) => sum + part, 1)
    if (size > LIMITS.bytes) throw limitExceeded(`The YAML's aliases expand to more than ${BYTES_LIMIT_TEXT}.`)
    if (node.anchor) anchorSizes.set(node.anchor, size)
    return size
  }
  sizeOf(root, 0)
}
