import { literal } from '../../source-text.js'
import type { CollectionPlan } from '../collections/plan.js'
import { singular } from '../names.js'
import type { SchemaLibrary } from '../options.js'
import type { NamedType, ObjectType } from '../schemas/data-type.js'
import { commentOnCollection, commentOnSafety } from './collection-comment.js'
import { DIALECTS } from './dialects.js'
import { printFileField } from './file-field.js'
import { printRemote, type UseImport } from './remote.js'
import { SchemaPrinter } from './schema-printer.js'
import { block, key, list, object } from './syntax.js'

/** Writes the whole module. `baseUrl` appears only in comments, since the app gives its own to the client. */
export function printModule(plans: CollectionPlan[], library: SchemaLibrary, baseUrl: string): string {
  const dialect = DIALECTS[library]
  const rows = new Map(plans.map((plan) => [plan, rowTypeOf(plan)]))
  const schemas = new SchemaPrinter(dialect, [...rows.values()])
  const imports = new Map<string, Set<string>>()
  const use: UseImport = (entry, name) => {
    imports.set(entry, (imports.get(entry) ?? new Set<string>()).add(name))
    return name
  }

  const collections = Array.from(rows, ([plan, row]) => {
    const options = [
      `schema: ${dialect.rowSchema(schemas.nameOf(row))}`,
      ...printRowOptions(plan, use),
      [...commentOnSafety(plan, baseUrl), `remote: ${printRemote(plan, use)}`].join('\n'),
    ]
    const code = `${key(plan.resource.name)}: ${use('holdfast', 'collection')}(${block('{', options, '}')})`
    return [...commentOnCollection(plan), code].join('\n')
  })
  const importLines = [...imports.keys()]
    .sort()
    .map((entry) => `import ${object([...(imports.get(entry) ?? [])].sort())} from '${entry}'`)

  const parts = [
    header(baseUrl),
    [...importLines, dialect.importLine].join('\n'),
    ...schemas.declarations(),
    `export const collections = ${block('{', collections, '}')}`,
  ]
  return parts.join('\n\n')
}

function header(baseUrl: string): string {
  return `// Written by "npx holdfast init" from an OpenAPI document. This file is yours to edit.
//
//   createClient({ account, store, collections, http: { baseUrl: ${literal(baseUrl)} } })
//
// A collection below can take further options, such as indexes: [['done']], or search: fullText(['title']) with
// fullText from 'holdfast/search'. A field in refs holds the key of the other row, which is always a string.`
}

function rowTypeOf({ resource, fields }: CollectionPlan): NamedType {
  // `isRequired` already says what a row needs, so the two flags must not make a field optional again.
  const type: ObjectType = {
    kind: 'object',
    fields: fields.map((field) => ({ ...field, isReadOnly: false, isWriteOnly: false })),
  }
  return { kind: 'named', name: singular(resource.name), definition: () => type }
}

function printRowOptions({ fields, refs, files }: CollectionPlan, use: UseImport): string[] {
  const serverFields = fields.filter((field) => field.isServerField).map(({ name }) => literal(name))
  const isEdited = (path: string): boolean => fields.some((field) => field.name === path && !field.isServerField)
  const entries = {
    refs: refs.map(({ path, to }) => `${key(path)}: ${literal(to)}`),
    // Two people can then each add a related row without a conflict.
    merge: refs.filter(({ path, isMany }) => isMany && isEdited(path)).map(({ path }) => `${key(path)}: 'set'`),
    files: files.map((file) => `${key(file.name)}: ${printFileField(file, use)}`),
  }
  return [
    ...(serverFields.length > 0 ? [`serverFields: ${list('[', serverFields, ']')}`] : []),
    ...Object.entries(entries).flatMap(([option, items]) => (items.length > 0 ? [`${option}: ${object(items)}`] : [])),
  ]
}
