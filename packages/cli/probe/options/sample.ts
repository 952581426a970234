import { readFile, stat } from 'node:fs/promises'
import { CommandError, UsageError } from '../../command-error.js'
import { isObject, type JsonObject, parseJson } from '../json.js'

/** The same as the client's default for `limits.writeBytes`. */
const MAX_BYTES = 2 ** 20

/** The valid new row that `--body` gives. Every test row is a copy of it. */
export interface Sample {
  fields: JsonObject
  /** The field that gets a random mark, by which the probe knows its own rows. */
  textField: string
  /** The key around the fields of a write, as in `{ "task": { "title": "Test" } }`. */
  root: string | undefined
}

/** `source` is JSON, or `@` and the name of a file. */
export async function readSample(source: string, chosenField?: string, idField?: string): Promise<Sample> {
  const text = source.startsWith('@') ? await readSampleFile(source.slice(1)) : source
  const body = parseJson(text.trim())
  if (!isObject(body))
    throw new UsageError(`--body must be a JSON object, such as '{"title":"Test"}', or @ and a file's name.`)

  const [first, ...others] = Object.entries(body)
  const [root, fields] = others.length === 0 && isObject(first?.[1]) ? [first[0], first[1]] : [undefined, body]
  if (['id', '_id', 'pk', 'uuid', idField].some((name) => name !== undefined && Object.hasOwn(fields, name))) {
    throw new UsageError('Leave the id out of --body. With it, a create could replace a row that exists.')
  }
  const names = chosenField === undefined ? ['title', 'name', ...Object.keys(fields)] : [chosenField]
  const textField = names.find((name) => typeof fields[name] === 'string')
  if (textField === undefined) {
    throw new UsageError(
      '--body needs a field with free text, in which the probe marks its rows. --text-field can name it.',
    )
  }
  return { fields, textField, root }
}

/** The body of a create or an update. */
export function withRoot({ root }: Sample, fields: unknown): unknown {
  return root === undefined ? fields : { [root]: fields }
}

async function readSampleFile(path: string): Promise<string> {
  const unavailable = (cause: unknown): never => {
    throw new CommandError('file-unavailable', `The file for --body, ${path}, cannot be read. Check its path.`, {
      cause,
    })
  }
  const { size } = await stat(path).catch(unavailable)
  if (size > MAX_BYTES)
    throw new CommandError('limit-exceeded', 'The file for --body is larger than 1 MiB. Give one small row.')
  const bytes = await readFile(path).catch(unavailable)
  // Windows PowerShell writes UTF-16, with a byte-order mark.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes)
}
