import type { OnError } from './app-errors.js'
import type { Action, AnyCollectionOptions, ConflictStrategy, RefTarget, WriteMode } from './definition.js'
import { HoldfastError } from './errors.js'
import type { FileField } from './file-port.js'
import { DEFAULT_LIMITS, type Limits } from './limits.js'
import { withoutServer } from './local.js'
import { type MergeRules, mergeRulesOf } from './merge-rules.js'
import { EACH, type Path } from './paths.js'
import type { Remote } from './remote-port.js'
import { pathTestOf } from './schema-paths.js'
import type { Search } from './search-port.js'
import { Shape } from './shape.js'

/** A collection's options, checked and with their defaults. */
export interface Model {
  name: string
  shape: Shape
  remote: Remote
  serverFields: string[]
  refs: Ref[]
  /** The references, in any collection, that hold keys of this one. */
  referrers: { model: Model; ref: Ref }[]
  /** By field. It is empty unless the conflict strategy merges. */
  mergeRules: MergeRules
  indexes: string[][]
  collate: string[]
  search?: Search
  files: ReadonlyMap<string, FileField>
  /** False only if the schema rules out a value at this path. */
  hasPath(steps: string[]): boolean
  write: WriteMode
  sendInOrder?: string | true
  maxAttempts?: number
  conflict: ConflictStrategy<unknown>
  whenRejected: 'keep' | 'rollback'
  coalesce: boolean
  dropsUnknownFields: boolean
  cursorVersion?: string | number
  actions: Map<string, Action<unknown, unknown>>
  migrations: ((old: unknown) => unknown)[]
  /** Gives the app's `onError` what one of this collection's functions threw. */
  report(error: unknown, source: string): void
  /** The database has writes for this collection, but the app no longer declares it. */
  isUndeclared?: boolean
}

/** A place in a row that holds a key, or an array of keys. */
export type Ref = Path & RefTarget

export type Models = ReadonlyMap<string, Model>

export function modelsOf(collections: Record<string, AnyCollectionOptions>, limits: Limits, onError: OnError): Models {
  const models = new Map(
    Object.entries(collections).map(([name, options]) => [name, modelOf(name, options, limits, onError)]),
  )
  for (const model of models.values()) {
    for (const ref of model.refs) modelNamed(models, ref.to).referrers.push({ model, ref })
  }
  return models
}

export function modelNamed(models: Models, name: string): Model {
  const model = models.get(name)
  if (!model) throw new HoldfastError('invalid-config', `This client has no collection named ${name}.`)
  return model
}

/**
 * The model of a stored row's collection. If the app no longer declares it, this returns a stand-in with which the
 * row's writes can be listed and discarded, but not sent.
 */
export function modelOrStandIn(models: Models, name: string): Model {
  const declared = models.get(name)
  if (declared) return declared
  const refuse = (): never => modelNamed(models, name) as never
  const remote: Remote = { ids: 'server', ...withoutServer(refuse) }
  const schema = { '~standard': { version: 1, vendor: 'holdfast', validate: (value: unknown) => ({ value }) } } as const
  return { ...modelOf(name, { schema, remote }, DEFAULT_LIMITS, refuse), isUndeclared: true }
}

function modelOf(name: string, options: AnyCollectionOptions, limits: Limits, onError: OnError): Model {
  const { conflict = 'merge-fields' } = options
  const hasPath = pathTestOf(options.schema)
  function pathOf(option: string, path: string, mayBeAbsent = false): Path {
    const steps = path.split('.')
    if (!steps.includes('') && steps[0] !== EACH && hasPath(steps)) return { path, steps }
    if (mayBeAbsent || hasPath([path])) return { path, steps: [path] }
    throw new HoldfastError(
      'invalid-config',
      `${name}.${option}: the path ${path} leads nowhere in the schema. Step into an array with '*', as in 'lines.*.productId'.`,
    )
  }
  checkRowRoute(name, options.remote, hasPath)
  for (const path of options.search?.paths ?? []) pathOf('search', path)
  for (const path of options.indexes?.flat() ?? []) pathOf('indexes', path, !path.includes('.'))
  const refs = definedEntries(options.refs).map(
    ([path, ref]): Ref => ({
      // A plain reference may name only a parameter of pulls, which the rows themselves lack.
      ...pathOf('refs', path, typeof ref === 'string' && !path.includes('.')),
      ...(typeof ref === 'string' ? { to: ref } : { to: ref.to, onDelete: ref.onDelete }),
    }),
  )
  const merges = definedEntries(options.merge).map(([path, rule]) => ({ ...pathOf('merge', path), rule }))

  return {
    name,
    shape: new Shape(name, options.schema, limits),
    remote: options.remote,
    serverFields: options.serverFields ?? [],
    refs,
    referrers: [],
    mergeRules: mergeRulesOf(conflict === 'merge-fields' || conflict === 'replay' ? merges : []),
    indexes: options.indexes ?? [],
    collate: (options.collate ?? []).map((path) => pathOf('collate', path).path),
    search: options.search,
    files: new Map(definedEntries(options.files)),
    hasPath,
    write: options.write ?? 'optimistic',
    sendInOrder: options.sendInOrder as string | true | undefined,
    maxAttempts: options.maxAttempts,
    conflict,
    whenRejected: options.whenRejected ?? 'keep',
    coalesce: options.coalesce ?? true,
    dropsUnknownFields: options.unknownFields === 'drop',
    cursorVersion: options.cursorVersion,
    actions: new Map(Object.entries(options.actions ?? {})),
    migrations: options.migrations ?? [],
    report: (error, source) => onError(error, { source, collection: name }),
  }
}

/**
 * Throws if the route of a row needs a field that the schema lacks. That is allowed only if the list's route needs
 * parameters too, because the parameters of a pull can then fill it.
 */
function checkRowRoute(name: string, remote: Remote, hasPath: (steps: string[]) => boolean): void {
  const { routeFields = [] } = remote
  const known = routeFields.filter((field) => hasPath([field]))
  if (remote.listNeedsParams || known.length === routeFields.length) return
  try {
    // The app's own `request` function may fill the route, so the remote has to be asked.
    remote.request({ kind: 'get', id: 1, route: Object.fromEntries(known.map((field) => [field, 1])) })
  } catch (error) {
    if (error instanceof HoldfastError) throw new HoldfastError('invalid-config', `${name}.remote: ${error.message}`)
  }
}

function definedEntries<T>(record: Record<string, T | undefined> = {}): [string, T][] {
  return Object.entries(record).filter((entry): entry is [string, T] => entry[1] !== undefined)
}
