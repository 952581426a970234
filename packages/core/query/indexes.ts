import { fingerprint, type Model, type Models } from '../model/index.js'
import { fieldOf, inCollection, join, literal, raw, type Sql, sql } from '../storage/index.js'
import { type Field, fieldAt, hasEach, holdsList, mayBeArray } from './operand.js'
import { eachOf, membersSql, sortSql } from './value-sql.js'

/*
 * A declared index is an SQLite index on expressions. That cannot hold the members of an array, so those go into the
 * table `row_members`, which three triggers keep. Either way the database does the upkeep, whichever tab writes.
 */

const PREFIX = 'declared '
const TRIGGERS = ['added', 'changed', 'removed']

/** Selects the names of the declared indexes that exist. An index on members is known by its first trigger. */
export const SELECT_DECLARED_INDEXES = sql`SELECT name FROM sqlite_master WHERE name LIKE ${`${PREFIX}%`}
  AND (type = 'index' OR (type = 'trigger' AND name LIKE '% added'))`

/** The statements that build the declared indexes which are not among `existing`, and drop those no longer declared. */
export function indexChanges(models: Models, existing: string[]): Sql[] {
  const wanted = new Map([...models.values()].flatMap(indexesOf))
  const drops = existing.filter((name) => !wanted.has(name)).flatMap(dropIndex)
  return [...drops, ...[...wanted].flatMap(([name, create]) => (existing.includes(name) ? [] : create))]
}

/**
 * A condition that every row with one of `values` among the field's members meets, if the field has such an index. The
 * members of 'tags.*' are one level further down than those of 'tags'.
 */
export function byMemberIndex(field: Field, values: Sql): Sql[] {
  const id = memberIndexId(field)
  if (!memberFields(field.model).some((indexed) => memberIndexId(indexed) === id)) return []
  // A tab that declares other indexes may have dropped this one. Then every row has to be looked at.
  const isDropped = sql`NOT EXISTS (SELECT 1 FROM sqlite_master WHERE name = ${triggerName(id, 'added')})`
  return [
    sql`seq IN (SELECT seq FROM row_members WHERE field = ${id} AND member IN ${values}
      UNION ALL SELECT seq FROM (SELECT 1 WHERE ${isDropped} LIMIT 1) CROSS JOIN rows WHERE ${inCollection(field.model.name)})`,
  ]
}

function indexesOf(model: Model): [name: string, create: Sql[]][] {
  const onValues = model.indexes.map((paths) =>
    paths.map((path) => fieldAt(model, path)).filter((field) => !hasEach(field)),
  )
  return [
    ...onValues.filter((fields) => fields.length > 0).map((fields) => valueIndex(model, fields)),
    ...memberFields(model).map(memberIndex),
  ]
}

/**
 * An index's name encodes its expressions, so a changed declaration is a new index. Capital letters are escaped,
 * because SQLite ignores case in names.
 */
function valueIndex({ name: collection }: Model, fields: Field[]): [string, Sql[]] {
  const terms = fields.map((field) =>
    sortSql(field).sql === fieldOf(field.path).sql ? field.path : sortSql(field).sql,
  )
  const name = PREFIX + JSON.stringify([collection, ...terms]).replace(/[A-Z^]/g, '^$&')
  const create = sql`CREATE INDEX IF NOT EXISTS ${quoted(name)}
    ON rows (collection, ${join(fields.map(sortSql), ', ')}) WHERE ${inCollection(collection)}`
  return [name, [create]]
}

/**
 * The indexed fields that have members: those with a '*', arrays of simple values, and references that may be arrays.
 */
function memberFields(model: Model): Field[] {
  const isRef = ({ path }: Field): boolean => model.refs.some((ref) => ref.path === path)
  const fields = model.indexes.flat().map((path) => fieldAt(model, path))
  return fields
    .filter((field) => hasEach(field) || holdsList(field) || (isRef(field) && mayBeArray(field)))
    .map(withoutLastEach)
}

/** The field whose members include this field's values: 'tags' for 'tags.*'. A simple value is its own only member. */
export function withoutLastEach(field: Field): Field {
  return fieldAt(field.model, field.path.replace(/\.\*$/, ''))
}

function memberIndexId(field: Field): string {
  return fingerprint([field.model.name, eachOf('rows', membersSql(field)).sql, field.path])
}

function triggerName(id: string, event: string): string {
  return `${PREFIX}members ${id} ${event}`
}

function memberIndex(field: Field): [string, Sql[]] {
  const id = memberIndexId(field)
  const membersOf = (row: string, table: string): Sql => {
    const members = membersSql(field, raw(`${row}.data`))
    return sql`SELECT DISTINCT ${literal(id)}, ${members.value}, ${raw(row)}.seq FROM ${eachOf(table, members)} WHERE ${members.value} IS NOT NULL`
  }
  const add = sql`INSERT INTO row_members ${membersOf('new', '(SELECT 1)')};`
  const remove = sql`DELETE FROM row_members WHERE (field, member, seq) IN (${membersOf('old', '(SELECT 1)')});`
  const trigger = (event: string, on: string, row: string, body: Sql, when: Sql = raw('TRUE')): Sql =>
    sql`CREATE TRIGGER IF NOT EXISTS ${quoted(triggerName(id, event))} AFTER ${raw(on)} ON rows
      WHEN ${raw(row)}.${inCollection(field.model.name)} AND ${when} BEGIN ${body} END`
  const create = [
    trigger('added', 'INSERT', 'new', add),
    trigger('changed', 'UPDATE OF data', 'new', sql`${remove} ${add}`, raw('new.data IS NOT old.data')),
    trigger('removed', 'DELETE', 'old', remove),
    sql`INSERT OR IGNORE INTO row_members ${membersOf('rows', 'rows')} AND ${inCollection(field.model.name)}`,
  ]
  return [triggerName(id, 'added'), create]
}

function dropIndex(name: string): Sql[] {
  const id = /^declared members (\w+) added$/.exec(name)?.[1]
  if (id === undefined) return [sql`DROP INDEX IF EXISTS ${quoted(name)}`]
  return [
    ...TRIGGERS.map((event) => sql`DROP TRIGGER IF EXISTS ${quoted(triggerName(id, event))}`),
    sql`DELETE FROM row_members WHERE field = ${id}`,
  ]
}

function quoted(name: string): Sql {
  return raw(`"${name.replaceAll('"', '""')}"`)
}
