import { RequestLimiter } from '../http/index.js'
import {
  abortable,
  type DownloadContext,
  type FileField,
  type FileStore,
  fileField,
  HoldfastError,
  type Key,
  locateFile,
  type Model,
  PROOF_BYTES,
  publicName,
  type ServerId,
} from '../model/index.js'
import { heldFileOf } from '../replica/index.js'
import { type Draft, type HeldFile, type Journal, markUsed, type StoredRow } from '../storage/index.js'
import type { FileKeeper, WriteFile } from './keeper.js'

/** A Blob from the store stops working when its file is removed. So one of up to this size is copied into memory. */
const IN_MEMORY_BYTES = 4 * 2 ** 20

/** With these statuses a server may refuse a signed URL that has expired, or the URL of a file that was replaced. */
const MAY_BE_OLD_URL = [400, 401, 403, 404, 410]

interface ReaderOptions {
  journal: Journal
  store: FileStore
  keeper: FileKeeper
  limiter: RequestLimiter
  concurrency: number
  lifetime: AbortSignal
  downloading: Omit<DownloadContext, 'signal'>
  pullRow(model: Model, id: ServerId): Promise<unknown>
}

/** A download that several callers may be waiting for. */
interface SharedRead {
  result: Promise<Blob | undefined>
  controller: AbortController
  waiters: number
}

/** Reads a row's file from the store, or else downloads it and adds it to the cache. */
export class RowFileReader {
  readonly #options: ReaderOptions
  /** Downloads take at most a third of the request slots, so that a gallery does not hold up pulls and writes. */
  readonly #slots: RequestLimiter
  readonly #underWay = new Map<string, SharedRead>()
  /**
   * The cached files that were read since the last download. A read commits nothing, so the commit of the next download
   * marks them as used.
   */
  readonly #used = new Set<string>()
  /** The ids of the files that `#prove` is comparing. */
  readonly #proving = new Set<string>()

  constructor(options: ReaderOptions) {
    this.#options = options
    this.#slots = new RequestLimiter(Math.max(Math.floor(options.concurrency / 3), 1))
  }

  async read(model: Model, key: Key, name: string, signal: AbortSignal | undefined): Promise<Blob | undefined> {
    const row = await this.#rowOf(model, key)
    signal?.throwIfAborted()
    const value = row?.data?.[fileField(name)]
    if (!row || !value) return undefined

    const id = JSON.stringify([row.key, name, value])
    const controller = new AbortController()
    const shared = this.#underWay.get(id) ?? {
      result: this.#get(model, row, name, AbortSignal.any([controller.signal, this.#options.lifetime])),
      controller,
      waiters: 0,
    }
    this.#underWay.set(id, shared)
    shared.waiters++
    return abortable(shared.result, signal).finally(() => {
      if (--shared.waiters > 0) return
      this.#underWay.delete(id)
      shared.controller.abort()
    })
  }

  async #rowOf({ name }: Model, key: Key): Promise<StoredRow | undefined> {
    const row = await this.#options.journal.inspect((draft) => draft.row(key))
    return row?.collection === name ? row : undefined
  }

  async #get(model: Model, first: StoredRow, name: string, signal: AbortSignal): Promise<Blob | undefined> {
    const field = fileField(name)
    let hasPulled = false
    for (let row: StoredRow | undefined = first; row?.data?.[field]; row = await this.#rowOf(model, first.key)) {
      const held = heldFileOf(row.data, row.files ?? [], field)
      const blob = held && (await this.#open(held))
      if (held?.version) this.#used.add(held.id)
      if (blob && held.isUnproved) this.#prove(model, row, held, blob)
      if (blob) return blob

      const url = row.copy?.data[field] === row.data[field] && locateFile(model, name, row.copy?.raw)?.url
      if (held && !held.version) {
        // Another tab may have replaced the file since the row was read.
        if ((await this.#rowOf(model, first.key))?.files?.some(({ id }) => id === held.id)) throw lost(model, name)
        continue
      }
      try {
        if (url) return await this.#download(model, row, name, url, signal)
        if (hasPulled || row.id === undefined || !row.copy) throw lost(model, name)
      } catch (error) {
        if (hasPulled || !MAY_BE_OLD_URL.includes(Object(error).httpStatus)) throw error
      }
      hasPulled = true
      await abortable(this.#options.pullRow(model, row.id as ServerId), signal)
    }
    return undefined
  }

  async #open({ id, size, name, type = '' }: HeldFile): Promise<Blob | undefined> {
    const stored = await this.#options.store.read(id)
    if (stored?.size !== size) return undefined
    // Reading fails if the file has been removed since it was opened.
    const bytes = size > IN_MEMORY_BYTES ? stored : await stored.arrayBuffer().catch(() => undefined)
    return bytes && (name === undefined ? new Blob([bytes], { type }) : new File([bytes], name, { type }))
  }

  /**
   * Compares an uploaded file with the server's in the background, and drops it if they differ. If that fails, as it
   * does offline, the next read tries again.
   */
  #prove(model: Model, { key, copy }: StoredRow, { id, field, version }: HeldFile, blob: Blob): void {
    const { journal, downloading, lifetime: signal } = this.#options
    const name = publicName(field)
    const url = copy?.data[field] === version && locateFile(model, name, copy?.raw)?.url
    if (!url || this.#proving.has(id)) return
    const { transfer } = model.files.get(name) as FileField
    const compare = (): Promise<boolean> => transfer.isStoredAt(url, blob, { ...downloading, signal }, PROOF_BYTES)
    const record = (isSame: boolean): Promise<void> =>
      journal.write(async (draft) => {
        const row = await draft.row(key)
        const proved = (file: HeldFile): HeldFile[] => (isSame ? [{ ...file, isUnproved: undefined }] : [])
        if (row) draft.put({ ...row, files: row.files?.flatMap((file) => (file.id === id ? proved(file) : file)) })
      })
    this.#proving.add(id)
    void this.#inTurn(compare, signal)
      .then(record)
      .catch(() => {})
      .finally(() => this.#proving.delete(id))
  }

  /**
   * An aborted download gives up its slot even if the app's `fetch` ignores the signal, or `close()` would wait for it.
   */
  #inTurn<T>(download: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const request = (): Promise<T> => this.#options.limiter.run('read', () => abortable(download(), signal), signal)
    // `#slots` counts only downloads. They use the kind 'write', because 'read' would leave one slot unused.
    return this.#slots.run('write', request, signal)
  }

  async #download(model: Model, row: StoredRow, name: string, url: string, signal: AbortSignal): Promise<Blob> {
    const { keeper, downloading } = this.#options
    const { transfer } = model.files.get(name) as FileField
    const field = fileField(name)
    const version = row.data?.[field] as string
    let file: HeldFile
    let blob: Blob | undefined

    const write = async (writeFile: WriteFile): Promise<void> => {
      const download = (): Promise<HeldFile> =>
        transfer.download(url, { ...downloading, signal }, async (bytes, type) => ({
          ...(await writeFile(bytes)),
          ...{ field, version, type },
        }))
      file = await this.#inTurn(download, signal)
      blob = await this.#open(file)
      if (file.size > IN_MEMORY_BYTES) keeper.justRead = file.id
    }
    // Returns the file that the row has now, which is another one if another tab was quicker.
    const addToRow = async (draft: Draft): Promise<HeldFile | undefined> => {
      const current = await draft.row(row.key)
      if (current?.data?.[field] !== version) return undefined
      const held = heldFileOf(current.data, current.files ?? [], field)
      if (held && held.id !== heldFileOf(row.data ?? {}, row.files ?? [], field)?.id) return held
      draft.put({ ...current, files: [...(current.files ?? []).filter((other) => other !== held), file] })
      if (this.#used.size > 0) draft.run('settings', markUsed([...this.#used]))
      draft.afterCommit(() => this.#used.clear())
      return file
    }
    const held = await keeper.add(write, addToRow, [row.key])
    const result = blob && blob.size <= IN_MEMORY_BYTES ? blob : held && (await this.#open(held))
    if (result) return result
    throw new HoldfastError(
      'not-found',
      `${model.name}: the file ${name} was replaced or removed during its download. Read it again.`,
    )
  }
}

function lost(model: Model, name: string): HoldfastError {
  return new HoldfastError('not-found', `${model.name}: neither this device nor the server has the file ${name}.`)
}
