import { BackgroundSyncBridge, timerScheduler } from '../background/index.js'
import { type FileKeeper, removeCachedFiles } from '../files/index.js'
import { Authenticator, clientFetch, Gateway, type Network, RequestLimiter, Transport } from '../http/index.js'
import {
  type Connection,
  type Emit,
  type FileStore,
  HoldfastError,
  type Limits,
  type Models,
  type OnError,
  type SpaceFreer,
} from '../model/index.js'
import { Puller } from '../pull/index.js'
import { updateDerived } from '../query/index.js'
import { applyDeleteRules, Outcomes, STATE_VALUES } from '../replica/index.js'
import { type SendContext, Sender } from '../send/index.js'
import {
  type Commit,
  CommitLog,
  countQueuedForOtherApis,
  type DraftChange,
  FENCE,
  type Fence,
  HOLD,
  Journal,
  parseDocument,
  selectDocument,
  textOf,
  upgradeFormat,
} from '../storage/index.js'
import type { FileEngine } from './file-engine.js'
import { LOGOUT_LOCK, SignedOut } from './logout.js'
import type { OpenClient } from './open-client.js'
import type { AnyClientOptions } from './options.js'
import type { CoreHooks } from './plugins/core-hooks.js'
import { refuseNewerData, refuseOtherDeclarations, upgrade } from './upgrade.js'

export interface Opening extends Pick<OpenClient, 'lifetime' | 'now' | 'emit' | 'showMachine'> {
  options: AnyClientOptions
  models: Models
  limits: Required<Limits>
  network: Network
  onError: OnError
  /** What to run when a write does not fit. The plugins add to it once they have started. */
  spaceFreers: SpaceFreer[]
  hooks: CoreHooks[]
  /** Called when calls start or stop waiting for another tab that holds the database and does not answer. */
  onBlocked(isBlocked: boolean): void
  /** Called when another tab has signed the account out, or has migrated the data to a version newer than this code. */
  onFenced(reason: HoldfastError): void
}

export async function openClient(opening: Opening): Promise<OpenClient> {
  const { baseUrl } = opening.options.http
  if (!URL.canParse(baseUrl, globalThis.location?.href))
    throw new HoldfastError('invalid-config', 'Outside a page, http.baseUrl must be a whole URL.')
  const connection = await connect(opening)
  try {
    return await assemble(opening, connection, new URL(baseUrl, globalThis.location?.href))
  } catch (error) {
    await connection.close().catch(() => {})
    throw error
  }
}

/** Opens the database. If another tab is logging out, this waits until the files are erased and then opens new ones. */
async function connect({ options, models, onBlocked, lifetime, hooks }: Opening): Promise<Connection> {
  const { store, account } = options
  const onSnapshotFiles = hooks.find((hook) => hook.onSnapshotFiles)?.onSnapshotFiles
  for (let isLastTry = false; ; isLastTry = true) {
    let connection: Connection | undefined
    try {
      const opened = await store.open(account, { signal: lifetime, onSnapshotFiles })
      connection = opened
      opened.watchBlocked?.(onBlocked)
      await upgradeFormat(opened, [...models.keys()])
      const [fence] = await opened.read([selectDocument(FENCE)])
      if (parseDocument(FENCE, textOf(fence))?.logouts)
        await opened.lock(LOGOUT_LOCK, () => opened.read([selectDocument(FENCE)]))
      return opened
    } catch (error) {
      await connection?.close().catch(() => {})
      if (isLastTry || Object(error).code !== 'closed') throw error
    }
  }
}

async function assemble(opening: Opening, connection: Connection, baseUrl: URL): Promise<OpenClient> {
  const { options, models, limits, network, lifetime, now, emit, onError, showMachine, spaceFreers, hooks } = opening
  const { account, auth = {}, scheduler = timerScheduler() } = options
  const { credentials, timeoutMs = 30_000, concurrency = 6 } = options.http
  let isUpgraded = false
  const fileEngine = [...models.values()].flatMap(({ files }) => [...files.values()])[0]?.engine as
    | FileEngine
    | undefined
  if (fileEngine && !connection.files)
    throw new HoldfastError('invalid-config', 'This store cannot hold files. Use sqlite().')
  const fileStore = filesOf(connection)
  const journal = await openJournal(
    opening,
    connection,
    () => isUpgraded,
    (draft) => (keeper ? keeper.finish(draft) : removeCachedFiles(draft, models, fileStore)),
  )
  const keeper: FileKeeper | undefined =
    fileEngine &&
    new fileEngine.FileKeeper({
      journal,
      models,
      store: fileStore,
      // The cache may be no larger than the free space, so that it cannot fill the device.
      cacheBytes: async () =>
        Math.min(limits.fileCacheBytes, (await connection.freeBytes?.()) ?? Number.POSITIVE_INFINITY),
      spaceFreers,
      now,
    })
  // These three run at the same time, so that they share one round trip to the store.
  const [hold, otherApis] = await journal.write((draft) =>
    Promise.all([draft.document(HOLD), countQueuedForOtherApis(draft, baseUrl), upgrade(draft, models, emit)]),
  )
  isUpgraded = true
  if ([...models.values()].some(({ dropsUnknownFields }) => dropsUnknownFields)) await connection.purge?.()
  if (lifetime.aborted && lifetime.reason.code !== 'closed') throw lifetime.reason

  for (const queued of otherApis) emit({ type: 'base-url-changed', ...queued })
  journal.commits$.subscribe((commit) => announce(commit, emit))
  const authenticator = new Authenticator({ account, auth, journal, connection, emit, onError, timeoutMs })
  const onResponse = (bytes: number, parseMs: number): void => {
    for (const hook of hooks) hook.onResponse?.(bytes, parseMs)
  }
  const transport = new Transport({ network, credentials, timeoutMs, limits, onResponse })
  const gateway = new Gateway({ baseUrl, transport, authenticator, journal, hold, now, emit })
  const limiter = new RequestLimiter(concurrency)
  const fetching = { baseUrl, fetch: network.fetch, credentials, authenticator, lifetime }
  const fetch = clientFetch(fetching)
  const fetchFollowing = clientFetch({ ...fetching, onlyAuthorization: true })
  const downloading = { baseUrl, fetch, fetchFollowing, timeoutMs, maxBytes: limits.fileBytes }
  const services = {
    account,
    models,
    journal,
    gateway,
    limiter,
    authenticator,
    scheduler,
    concurrency,
    lifetime,
    now,
    emit,
    showMachine,
  }
  const connectHandover: SendContext['connectHandover'] = (outbox, courier) => new BackgroundSyncBridge(outbox, courier)
  const outcomes = new Outcomes(journal)
  const tombstoneMs = hooks.find((hook) => hook.tombstoneMs)?.tombstoneMs
  const sender = new Sender(
    { ...services, connectHandover, fileStore, downloading, tombstoneMs, uploads: fileEngine?.uploads },
    connection,
  )
  const puller = new Puller(services)
  const opened = { ...services, connection, timeoutMs, outcomes, sender, puller, fetch }
  if (!fileEngine || !keeper) return opened

  const pullRow = puller.pullRow.bind(puller)
  const reader = new fileEngine.RowFileReader({ ...services, store: fileStore, keeper, downloading, pullRow })
  keeper.start()
  return { ...opened, files: { keeper, reader, saves: new fileEngine.SaveQueue(journal, keeper, limits.fileBytes) } }
}

async function openJournal(
  { models, emit, onFenced, spaceFreers, hooks, now }: Opening,
  connection: Connection,
  isUpgraded: () => boolean,
  finishFiles: DraftChange<void>,
): Promise<Journal> {
  let logouts: number | undefined
  const log = new CommitLog(connection, (fence: Fence) => {
    logouts ??= fence.logouts ?? 0
    try {
      if ((fence.logouts ?? 0) !== logouts) throw new SignedOut(!!fence.isKept)
      refuseNewerData(models, fence)
      if (isUpgraded()) refuseOtherDeclarations(models, fence)
    } catch (error) {
      onFenced(error as HoldfastError)
      throw error
    }
  })
  await log.open()
  connection.watch(() => {
    log.catchUp().catch((error) => {
      // The store closes a connection by itself only when the account's files are erased.
      if (error?.code === 'closed') onFenced(new SignedOut(false))
    })
  })
  const hasDeleteRules = [...models.values()].some(({ refs }) => refs.some(({ onDelete }) => onDelete))
  return new Journal(connection, log, emit, spaceFreers, async (draft) => {
    if (hasDeleteRules) await applyDeleteRules(draft, models)
    await updateDerived(draft, models)
    await finishFiles(draft)
    for (const hook of hooks) hook.beforeCommit?.(draft, { models, now })
  })
}

function announce({ moved = [], outcomes = [] }: Commit, emit: Emit): void {
  for (const { row, operation } of moved) {
    const { id: operationId, kind, state, progress } = operation
    const { category, httpStatus } = (state !== 'confirmed' && progress.error) || {}
    emit({
      type: 'operation-changed',
      operationId,
      collection: row.collection,
      key: row.key,
      kind,
      state: STATE_VALUES[state],
      category,
      httpStatus,
    })
  }
  for (const { outcome, ...facts } of outcomes)
    if (outcome === 'confirmed') emit({ type: 'operation-confirmed', ...facts })
}

/**
 * Reads `connection.files` only when a file is used. A connection may be a proxy that returns a function for every
 * member, and an app without files must still work with it.
 */
function filesOf(connection: Connection): FileStore {
  const files = (): FileStore => connection.files as FileStore
  return {
    write: (id, content) => files().write(id, content),
    read: (id) => files().read(id),
    remove: (id) => files().remove(id),
    list: () => files().list(),
  }
}
