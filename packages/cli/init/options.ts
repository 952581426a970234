import { parseArguments, parseHeaders } from '../arguments.js'
import { UsageError } from '../command-error.js'
import { isWebUrl, urlOfSource } from './document/source.js'

export const HELP = `Usage: npx holdfast init <OpenAPI file or URL> --out <file.ts> [options]

Reads OpenAPI 3.0, OpenAPI 3.1 or Swagger 2, as JSON or YAML, and writes a module that exports "collections".

Options:
  --out <file.ts>           The module to write. Without it, the module goes to standard output.
  --schema <effect|zod>     The schema library. The default, effect, comes with holdfast.
  --list                    List the collections that the document has, and write nothing.
  --only <names>            Write only these collections. Give names or routes from --list, with commas between them.
  --base <route>            Take only the routes below this one, such as "/repos/{owner}/{repo}". It becomes part
                            of the client's base URL.
  --force                   Replace the file if it exists.
  --header "<name: value>"  Send a header, such as Authorization, to the document's own origin. It can be repeated.
  --follow-refs             Also read the files and URLs that the document names in "$ref".
  -h, --help                Show this help.

Examples:
  npx holdfast init http://localhost:8000/api/schema/ --out src/collections.ts
  npx holdfast init openapi.yaml --only projects,tasks --schema zod --out src/collections.ts`

export type SchemaLibrary = 'effect' | 'zod'

export interface InitOptions {
  source: URL
  out: string | undefined
  schema: SchemaLibrary
  list: boolean
  only: string[] | undefined
  base: string | undefined
  force: boolean
  headers: Headers
  followRefs: boolean
}

/** Checks the command's arguments. The result is `undefined` if the user has asked for help. */
export function readOptions(args: string[]): InitOptions | undefined {
  const { values, positionals } = parseArguments({
    args,
    allowPositionals: true,
    options: {
      out: { type: 'string' },
      schema: { type: 'string', default: 'effect' },
      list: { type: 'boolean', default: false },
      only: { type: 'string', multiple: true },
      base: { type: 'string' },
      force: { type: 'boolean', default: false },
      header: { type: 'string', multiple: true, default: [] },
      'follow-refs': { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h' },
    },
  })
  if (values.help) return undefined

  const [document, ...others] = positionals
  if (!document || others.length > 0) throw new UsageError('Name one OpenAPI document, as a file or a URL.')
  const schema = values.schema.toLowerCase()
  if (schema !== 'effect' && schema !== 'zod') throw new UsageError('--schema must be "effect" or "zod".')
  if (values.out !== undefined && !/\.[cm]?tsx?$/i.test(values.out)) {
    throw new UsageError('--out must name a TypeScript file, such as src/collections.ts.')
  }
  const only = values.only?.flatMap((names) => names.split(',').map((name) => name.trim())).filter(Boolean)
  if (only?.length === 0) throw new UsageError('--only needs at least one name.')

  const source = urlOfSource(document)
  if (values.header.length > 0 && !isWebUrl(source))
    throw new UsageError('--header is for a document that is read from a URL.')

  const { out, list, base, force, 'follow-refs': followRefs } = values
  return { source, out, schema, list, only, base, force, headers: parseHeaders(values.header), followRefs }
}
