import { accessor, literal } from '../../source-text.js'
import type { PagingPlan } from '../collections/paging.js'
import type { CollectionPlan } from '../collections/plan.js'
import { block, key, list, object } from './syntax.js'

/** Records that the code uses a name from one of holdfast's entries, and returns the name. */
export type UseImport = (entry: string, name: string) => string

/** After a path with more characters than this, each option goes on a line of its own. */
const SHORT_PATH = 24

/** Writes the call of `rest()`, or of the Django preset. */
export function printRemote(plan: CollectionPlan, use: UseImport): string {
  const { resource, isDjango, paging, itemPath, bodyKey, id } = plan
  const listKeys = resource.listed?.keys ?? []
  const itemKeys = resource.item?.keys ?? []
  const details = plan.fields.filter((field) => field.isDetail).map((field) => literal(field.name))
  // The preset knows the envelope and the links of Django's own paging classes.
  const presetUnwraps = isDjango && itemKeys.length === 0 && ['', 'results'].includes(listKeys.join())
  const presetPages = isDjango && paging?.kind === 'nextUrlPaging' && paging.next.join() === 'next'

  const options = Object.entries({
    idField: id.name !== 'id' && literal(id.name),
    itemPath: itemPath && literal(itemPath),
    update: resource.update && resource.update.method !== 'PATCH' && literal(resource.update.method),
    unwrap: !presetUnwraps && printUnwrap(listKeys, itemKeys),
    paging: paging && !presetPages && printPaging(paging, use),
    detailFields: details.length > 0 && list('[', details, ']'),
    fromServer: printFromServer(plan),
    request:
      bodyKey !== undefined &&
      `(request, { kind }) =>\n  kind === 'create' || kind === 'update' ? { ...request, body: { ${key(bodyKey)}: request.body } } : request`,
  }).flatMap(([name, code]) => (code ? [`${name}: ${code}`] : []))

  const remote = isDjango ? use('holdfast/presets', 'django') : use('holdfast/rest', 'rest')
  if (options.length === 0) return `${remote}(${literal(plan.path)})`
  const code = plan.path.length > SHORT_PATH ? block('{', options, '}') : object(options)
  return `${remote}(${literal(plan.path)}, ${code})`
}

function printUnwrap(listKeys: string[], itemKeys: string[]): string | undefined {
  if (listKeys.length === 0 && itemKeys.length === 0) return undefined
  // The responses to a read and to a write do not always have the same envelope.
  const item = itemKeys.length > 0 ? `(${accessor('body', itemKeys)} ?? body)` : 'body'
  return `(body, { kind }) => (kind === 'list' ? ${accessor('body', listKeys)} : ${item})`
}

function printPaging(paging: PagingPlan, use: UseImport): string {
  const options: string[] = []
  const defaultParam = { numberedPaging: 'page', offsetPaging: 'offset' }[paging.kind as string]
  if ('param' in paging && paging.param !== defaultParam) options.push(`param: ${literal(paging.param)}`)
  if (paging.sizeParam) options.push(`sizeParam: ${literal(paging.sizeParam)}`)
  if (paging.kind === 'numberedPaging' && paging.first === 0) options.push('first: 0')
  if ('next' in paging) {
    const condition =
      paging.kind === 'cursorPaging' && paging.hasMore ? `${accessor('body', paging.hasMore)} !== false && ` : ''
    options.push(`next: (body) => ${condition}${accessor('body', paging.next)}`)
  }
  return `${use('holdfast/rest', paging.kind)}(${options.length > 0 ? object(options) : ''})`
}

/** Replaces the related rows that the server embeds with their ids, which is what it takes in a write. */
function printFromServer({ fields }: CollectionPlan): string | undefined {
  const entries = fields
    .filter((field) => field.expanded)
    .map(({ name, expanded }) => {
      const value = accessor('item', [name])
      return `${key(name)}: ${value} && ${value}${expanded === 'one' ? '.id' : '.map((row: { id: unknown }) => row.id)'}`
    })
  return entries.length > 0 ? `(item) => (${object(['...item', ...entries])})` : undefined
}
