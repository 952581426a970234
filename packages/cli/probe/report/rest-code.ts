import { accessor, literal } from '../../source-text.js'
import type { Facts } from '../examine.js'
import { listOf } from '../format.js'
import type { JsonPath } from '../json.js'
import type { ProbeOptions } from '../options/options.js'

/** A module with the `rest()` options. It declares keys, ids and versions only if the probe has seen them work. */
export function restCode(facts: Facts, options: ProbeOptions): string {
  const { rows, paging, writes } = facts
  const idField = rows.idField ?? writes?.create.idField ?? 'id'
  const update = writes?.update.style?.option ?? 'PATCH'
  const key =
    options.keyHeader.toLowerCase() === 'idempotency-key' ? 'true' : `{ header: ${literal(options.keyHeader)} }`
  const version = versionCode(facts)
  const pagingCode = paging.style?.code(paging.sizeParam && literal(paging.sizeParam))

  const entries = Object.entries({
    idField: idField !== 'id' && literal(idField),
    ids: writes?.clientIds.isSafe && "'client'",
    idempotency: writes?.keys.isSafe && key,
    version,
    classify: classifyCode(facts),
    update: update !== 'PATCH' && literal(update),
    unwrap: unwrapCode(facts),
    paging: pagingCode,
    detailFields: rows.detailFields.length > 0 && `[${rows.detailFields.map(literal).join(', ')}]`,
    request: requestCode(facts, options),
  }).flatMap(([name, code]) => (code ? `  ${name}: ${code},` : []))

  const imports = ['rest', ...[version, pagingCode].flatMap((code) => code?.match(/^\w+/) ?? [])].sort()
  const path = literal(options.path.slice(options.basePath.length))
  return [
    `import { ${imports.join(', ')} } from 'holdfast/rest'`,
    '',
    ...notes(facts, options).map((note) => `// ${note}`),
    entries.length === 0
      ? `export const remote = rest(${path})`
      : [`export const remote = rest(${path}, {`, ...entries, '})'].join('\n'),
  ].join('\n')
}

function notes({ writes, paging }: Facts, { apiOrigin, basePath, filters, credentials }: ProbeOptions): string[] {
  const inQuery = [...credentials.query.keys()]
  const isUpdateProven = writes?.update.style !== undefined && writes.update.finding.status !== 'not tested'
  return [
    `The client's http.baseUrl is ${literal(apiOrigin + basePath)}.`,
    Object.keys(filters).length > 0 && `Give each pull these params, as in the URL: ${listOf(Object.keys(filters))}.`,
    inQuery.length > 0 && `Send ${listOf(inQuery)} as a header in auth.headers, or add it to the URL in http.fetch.`,
    !paging.paging && 'No second page was seen. If the list has pages, check the paging option.',
    !isUpdateProven && 'No update was seen to keep the other fields. Check that before the app edits rows.',
  ].filter((note) => note !== false)
}

function versionCode({ rows, writes }: Facts): string | undefined {
  const checked = writes?.versions.checked
  if (checked) return checked.style.code(checked.conflictStatus)
  // The server demands a version, although it was not seen to check it. Without one, every update would fail.
  if (writes?.update.requiredVersion) return writes.update.requiredVersion.code(409)
  return rows.copy || writes ? 'readBeforeWrite()' : undefined
}

/** `etag()` takes only a 412 to mean "stale". */
function classifyCode({ writes }: Facts): string | undefined {
  const checked = writes?.versions.checked
  if (!checked?.style.usesEtag || checked.conflictStatus === 412) return undefined
  return writes?.clientIds.isSafe
    ? "({ status }) => (status === 409 ? 'version-conflict' : undefined)"
    : "({ status }, { kind }) => (status === 409 && kind !== 'create' ? 'version-conflict' : undefined)"
}

function unwrapCode({ list: { shape }, rows, writes }: Facts): string | undefined {
  const at = (path: JsonPath): string => accessor('body', path)
  const each = shape.wrapper && `.map((item: Record<string, unknown>) => ${accessor('item', [shape.wrapper])})`
  const list = at(shape.path) + (each ?? '')
  const row = at((rows.copy ?? writes?.create.copy)?.envelope ?? [])
  const created = writes?.create.envelope ? at(writes.create.envelope) : row
  const other = created === row ? row : `kind === 'create' ? ${created} : ${row}`
  if (list !== other) return `(body, { kind }) => (kind === 'list' ? ${list} : ${other})`
  return list === 'body' ? undefined : `(body) => ${list}`
}

function requestCode({ writes }: Facts, { path, listPath, basePath, sample }: ProbeOptions): string | undefined {
  const style = writes?.update.style
  const changes = [
    listPath !== path && `kind === 'list' && { path: ${literal(listPath.slice(basePath.length))} }`,
    style?.isWhole && style.method === 'PATCH' && "kind === 'update' && { method: 'PATCH' }",
    sample?.root !== undefined &&
      `(kind === 'create' || kind === 'update') && { body: { [${literal(sample.root)}]: request.body } }`,
  ].flatMap((change) => (change ? `    ...(${change}),` : []))
  return changes.length === 0
    ? undefined
    : ['(request, { kind }) => ({', '    ...request,', ...changes, '  })'].join('\n')
}
