import type { RemoteRequest } from 'holdfast'
import { CommandError } from '../../command-error.js'
import { accessor, literal } from '../../source-text.js'
import { type Finding, ok } from '../checks/finding.js'
import { listOf } from '../format.js'
import type { Answer } from '../http/answer.js'
import type { Api } from '../http/api.js'
import { describeAnswer } from '../http/server-messages.js'
import { isObject, type JsonObject, type JsonPath, leavesOf, valueAt } from '../json.js'

const USUAL_ARRAYS = ['results', 'data', 'items', 'rows', 'records', 'docs', 'value', 'content', 'entries', 'edges']
const NOT_ROWS = /^_?(errors?|warnings|links|included|meta|sort)$/i

const OTHER_FORMATS = 'The probe reads only JSON lists. The recipes in the docs connect XML and GraphQL.'

/** Where the rows are in a list's body. */
export interface ListShape {
  path: JsonPath
  /** The key around each row, as in CouchDB's `{ "doc": … }`. */
  wrapper: string | undefined
}

export interface Page {
  answer: Answer
  rows: JsonObject[]
}

export interface List extends Page {
  shape: ListShape
}

export function listRequest({ options }: Api): RemoteRequest {
  return { method: 'GET', path: options.listPath, query: options.filters }
}

/** Reads the first page, and throws an error that says why if it is not a list of rows. */
export async function readList(api: Api): Promise<List> {
  const answer = await api.send(listRequest(api))
  if (!answer.ok) {
    const status = answer.status === 403 ? '403' : describeAnswer(api, answer)
    throw new CommandError('request-failed', `The list was answered with ${status}. ${adviceFor(api, answer)}`)
  }
  if (answer.format !== 'JSON') {
    const isPage = answer.format === 'HTML'
    const advice = isPage ? 'This may be a sign-in page, or the address of the app and not of its API.' : OTHER_FORMATS
    throw new CommandError('invalid-response', `The answer is ${answer.format}, and not JSON. ${advice}`)
  }
  const path = findArray(answer.body, api.options.path)
  const shape = path && { path, wrapper: findWrapper(valueAt(answer.body, path) as JsonObject[]) }
  const rows = shape && rowsIn(answer, shape)
  if (shape && rows) return { answer, rows, shape }

  const keys = isObject(answer.body) ? ` It has the keys ${listOf(Object.keys(answer.body)) || 'none'}.` : ''
  const advice = `Give the URL that lists the rows, or name it with --list. ${OTHER_FORMATS}`
  throw new CommandError('invalid-response', `The answer is not a list of objects.${keys} ${advice}`)
}

/** The rows of another page of the same list, or undefined if the answer is no such page. */
export function rowsIn({ ok, body }: Answer, { path, wrapper }: ListShape): JsonObject[] | undefined {
  const items = valueAt(body, path)
  if (!ok || !Array.isArray(items)) return undefined
  const rows = items.map((item) => (wrapper === undefined ? item : valueAt(item, [wrapper])))
  return rows.every(isObject) ? rows : undefined
}

export function describeList({ shape: { path, wrapper }, rows }: List): Finding {
  const place = path.length === 0 ? 'The body is an array of rows' : `The rows are in ${accessor('body', path)}`
  const each = wrapper === undefined ? '' : `, each under ${literal(wrapper)}`
  return ok('List', `${place}${each}. The first answer had ${rows.length}.`)
}

function adviceFor(api: Api, { status, format }: Answer): string {
  if (status < 400) return 'The probe follows no redirect. If that is the list, probe that address.'
  if (status === 406 || format === 'XML') return `The server does not seem to offer JSON here. ${OTHER_FORMATS}`
  if (status === 403) return api.credentialsAdvice()
  return status < 500 ? 'Check that the URL is the one that lists the rows.' : "Look in the server's log."
}

function findArray(body: unknown, collectionPath: string): JsonPath | undefined {
  const arrays = leavesOf(body)
    .filter(
      ({ path, value }) => Array.isArray(value) && value.every(isObject) && !path.some((key) => NOT_ROWS.test(key)),
    )
    .map(({ path }) => path)
  const names = [collectionPath.split('/').findLast(Boolean) ?? '', ...USUAL_ARRAYS]
  const [usual] = names.flatMap((name) => arrays.filter((path) => path.at(-1)?.toLowerCase() === name.toLowerCase()))
  // A body with an id is one row, and an array in it is one of its fields.
  const isOneRow = [['id'], ['data', 'id']].some((path) => valueAt(body, path) !== undefined)
  return isOneRow ? undefined : (usual ?? (arrays.length === 1 ? arrays[0] : undefined))
}

function findWrapper([item = {}]: JsonObject[]): string | undefined {
  const keys = Object.keys(item)
  if (isObject(item.doc) && item.doc._id !== undefined && item.doc._id === item.id) return 'doc'
  if (isObject(item.node) && !('id' in item)) return 'node'
  return keys.length === 1 ? keys.find((key) => isObject(item[key])) : undefined
}
