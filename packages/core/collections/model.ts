import { HoldfastError } from '../errors.js'
import type { Limits } from '../limits.js'
import type { Remote } from '../ports/remote.js'
import type { Action, AnyCollectionOptions, ConflictStrategy, WriteMode } from './definition.js'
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
}

export type Models = ReadonlyMap<string, Model>

export function modelsOf(collections: Record<string, AnyCollectionOptions>, limits: Limits): Models {
  const models = new Map(Object.entries(collections).map(([name, options]) => [name, modelOf(name, options, limits)]))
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

function modelOf(name: string, options: AnyCollectionOptions, limits: Limits): Model {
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
  }
}
