import type { AnyCollectionOptions } from '../collections/definition.js'
import { MAX_TIMER_MS } from '../drain/timer-scheduler.js'
import { HoldfastError } from '../errors.js'
import type { AuthOptions } from '../http/session.js'
import type { Fetch } from '../http/transport.js'
import type { Limits } from '../limits.js'
import type { Plugin } from '../ports/plugin.js'
import type { Scheduler } from '../ports/scheduler.js'
import type { Store } from '../ports/store.js'
import { isQueryableField } from '../queries/query.js'

/** What `createClient` takes. */
export interface ClientOptions<Collections> {
  /** Every stored byte, lock and request is scoped to it. Put the tenant in it too. */
  account: string
  store: Store
  collections: Collections
  http: {
    /** In a browser, it may be a path on the page's origin. */
    baseUrl: string
    fetch?: Fetch
    credentials?: RequestCredentials
    /** For a whole request, its body included. Default 30,000. */
    timeoutMs?: number
    /** Requests in flight at once. Default 6. */
    concurrency?: number
  }
  limits?: Partial<Limits>
  auth?: AuthOptions
  /** Default: send at once, back off on timers, wake on online and visible. */
  scheduler?: Scheduler
  plugins?: Plugin[]
  now?: () => number
}

export type AnyClientOptions = ClientOptions<Record<string, AnyCollectionOptions>>

const MODES = [undefined, 'optimistic', 'send-only', 'online-only']
const STRATEGIES = [undefined, 'manual', 'server-wins', 'last-write-wins', 'merge-fields', 'replay']

const isFunction = (value: unknown): boolean => typeof value === 'function'
const isCount = (value: number | undefined): boolean =>
  value === undefined || (Number.isSafeInteger(value) && value > 0)

function demand(isSo: unknown, option: string, what: string): void {
  if (!isSo) throw new HoldfastError('invalid-config', `${option} must be ${what}.`)
}

export function checkOptions(options: AnyClientOptions): void {
  demand(options, 'The options', 'an object')
  const { account, store, collections, http, limits = {}, auth = {}, scheduler, plugins = [], now } = options
  demand(typeof account === 'string' && account !== '', 'account', 'a string that is not empty')
  demand(isFunction(store?.open), 'store', 'a store, such as sqlite({ name })')
  demand(
    typeof http?.baseUrl === 'string' &&
      /^(https?:\/\/|\/)/i.test(http.baseUrl) &&
      URL.canParse(http.baseUrl, 'http://localhost'),
    'http.baseUrl',
    'an http(s) URL, or a path',
  )
  demand(isCount(http.concurrency), 'http.concurrency', 'a whole number, 1 or more')
  demand(
    isCount(http.timeoutMs) && (http.timeoutMs ?? 0) <= MAX_TIMER_MS,
    'http.timeoutMs',
    `a whole number from 1 to ${MAX_TIMER_MS}`,
  )
  for (const [name, limit] of Object.entries(limits))
    demand(limit === undefined || limit > 0, `limits.${name}`, 'more than 0')
  for (const [name, given] of Object.entries({
    'http.fetch': http.fetch,
    'auth.headers': auth.headers,
    'auth.refresh': auth.refresh,
    'auth.whoami': auth.whoami,
    now,
  })) {
    demand(given === undefined || isFunction(given), name, 'a function')
  }
  demand(!scheduler || isFunction(scheduler.start), 'scheduler', 'a scheduler, such as manualScheduler()')
  demand(
    Array.isArray(plugins) && plugins.every((plugin) => typeof plugin?.name === 'string'),
    'plugins',
    'an array of plugins, each with a name',
  )
  demand(typeof collections === 'object' && collections, 'collections', 'an object of collections by name')
  for (const [name, collection] of Object.entries(collections))
    checkCollection(name, collection, Object.keys(collections))
}

function checkCollection(name: string, options: AnyCollectionOptions, names: string[]): void {
  demand(isQueryableField(name), `The name ${name}`, 'free of quotes, backslashes and control characters')
  demand(
    isFunction(options?.schema?.['~standard']?.validate),
    `${name}.schema`,
    'a Standard Schema. Wrap an @effect/schema in codec()',
  )
  const {
    remote,
    refs = {},
    indexes = [],
    write,
    conflict,
    whenRejected,
    maxAttempts,
    sendInOrder,
    actions = {},
    migrations = [],
  } = options
  demand(isFunction(remote?.request), `${name}.remote`, "a remote, such as rest('/path')")
  demand(MODES.includes(write), `${name}.write`, `one of ${MODES.slice(1).join(', ')}`)
  demand(
    isFunction(conflict) || STRATEGIES.includes(conflict as string),
    `${name}.conflict`,
    `a function, or one of ${STRATEGIES.slice(1).join(', ')}`,
  )
  demand(
    !conflict || remote.versions,
    `${name}.conflict`,
    'left out unless the remote has a version: etag(), versionField() or readBeforeWrite()',
  )
  demand([undefined, 'keep', 'rollback'].includes(whenRejected), `${name}.whenRejected`, 'keep or rollback')
  demand(
    isCount(maxAttempts) || maxAttempts === Number.POSITIVE_INFINITY,
    `${name}.maxAttempts`,
    'a whole number, 1 or more',
  )
  demand(
    [undefined, true].includes(sendInOrder as true) || typeof sendInOrder === 'string',
    `${name}.sendInOrder`,
    'true, or a field',
  )
  demand(Array.isArray(migrations) && migrations.every(isFunction), `${name}.migrations`, 'an array of functions')
  demand(Array.isArray(options.serverFields ?? []), `${name}.serverFields`, 'an array of fields')
  const isIndex = (fields: unknown): boolean =>
    Array.isArray(fields) && fields.length > 0 && fields.every(isQueryableField)
  demand(
    Array.isArray(indexes) && indexes.every(isIndex),
    `${name}.indexes`,
    "an array of arrays of fields, such as [['done']]",
  )
  for (const [field, target] of Object.entries(refs)) {
    demand(
      isQueryableField(field) && names.includes(target as string),
      `${name}.refs.${field}`,
      `the name of a collection, and ${target} is not`,
    )
  }
  for (const [kind, action] of Object.entries<Record<string, unknown>>(actions)) {
    demand(!['create', 'update', 'delete'].includes(kind), `${name}.actions.${kind}`, 'given another name')
    demand(
      isFunction(action?.apply) && isFunction(action.request),
      `${name}.actions.${kind}`,
      'an object with apply and request',
    )
    demand(
      MODES.includes(action.write as string),
      `${name}.actions.${kind}.write`,
      `one of ${MODES.slice(1).join(', ')}`,
    )
    demand(
      !action.conditional || remote.versions,
      `${name}.actions.${kind}.conditional`,
      'left out unless the remote has a version',
    )
  }
}
