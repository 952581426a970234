import type { OnError } from './app-errors.js'
import type { Action, AnyCollectionOptions, ConflictStrategy, WriteMode } from './definition.js'
import { HoldfastError } from './errors.js'
import { DEFAULT_LIMITS, type Limits } from './limits.js'
import type { Remote } from './remote-port.js'
import { Shape } from './shape.js'

/** A collection's options, checked and with their defaults. */
export interface Model {
  name: string
  shape: Shape
  remote: Remote
  serverFields: string[]
  /** Field name to collection name. */
  refs: Map<string, string>
  /** The fields, in any collection, that hold keys of this one. */
  referrers: { model: Model; field: string }[]
  indexes: string[][]
  write: WriteMode
  sendInOrder?: string | true
  maxAttempts?: number
  conflict: ConflictStrategy<unknown>
  whenRejected: 'keep' | 'rollback'
  coalesce: boolean
  actions: Map<string, Action<unknown, unknown>>
  migrations: ((old: unknown) => unknown)[]
  /** Gives the app's `onError` what one of this collection's functions threw. */
  report(error: unknown, source: string): void
  /** The database has writes for this collection, but the app no longer declares it. */
  isUndeclared?: boolean
}

export type Models = ReadonlyMap<string, Model>

export function modelsOf(collections: Record<string, AnyCollectionOptions>, limits: Limits, onError: OnError): Models {
  const models = new Map(
    Object.entries(collections).map(([name, options]) => [name, modelOf(name, options, limits, onError)]),
  )
  for (const model of models.values()) {
    for (const [field, target] of model.refs) modelNamed(models, target).referrers.push({ model, field })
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
  const remote: Remote = {
    ids: 'server',
    hasFeed: false,
    request: refuse,
    classify: refuse,
    read: refuse,
    item: refuse,
    fields: refuse,
  }
  const schema = { '~standard': { version: 1, vendor: 'holdfast', validate: (value: unknown) => ({ value }) } } as const
  return { ...modelOf(name, { schema, remote }, DEFAULT_LIMITS, refuse), isUndeclared: true }
}

function modelOf(name: string, options: AnyCollectionOptions, limits: Limits, onError: OnError): Model {
  return {
    name,
    shape: new Shape(name, options.schema, limits),
    remote: options.remote,
    serverFields: options.serverFields ?? [],
    refs: new Map(Object.entries((options.refs ?? {}) as Record<string, string>)),
    referrers: [],
    indexes: options.indexes ?? [],
    write: options.write ?? 'optimistic',
    sendInOrder: options.sendInOrder as string | true | undefined,
    maxAttempts: options.maxAttempts,
    conflict: options.conflict ?? 'merge-fields',
    whenRejected: options.whenRejected ?? 'keep',
    coalesce: options.coalesce ?? true,
    actions: new Map(Object.entries(options.actions ?? {})),
    migrations: options.migrations ?? [],
    report: (error, source) => onError(error, { source, collection: name }),
  }
}
