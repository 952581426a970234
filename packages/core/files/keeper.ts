import {
  type FileStore,
  type Key,
  localFilesIn,
  MAX_TIMER_MS,
  type Models,
  newId,
  type SpaceFreer,
  type SqlRow,
  withRoom,
} from '../model/index.js'
import { updateHeldFiles } from '../replica/index.js'
import {
  type Address,
  areUnused,
  type Draft,
  type DraftChange,
  FILE_SWEEPS,
  type Journal,
  SELECT_FILE_IDS,
  selectCachedBeyond,
  selectUsedAmong,
} from '../storage/index.js'

/**
 * A write "displaces" a file when it replaces or removes it. If that file is unsent, it is kept for this long, or for
 * the write's `holdMs` if that is longer, so that the write can be cancelled.
 */
const UNDO_MS = 60_000

/** A file that no row needs, kept so that the write which displaced it can be cancelled. */
interface Spared {
  /** The value of `FILE_SWEEPS` when it was displaced. */
  sweeps: number | undefined
  heldUntil: number
  timer: ReturnType<typeof setTimeout>
}

/** Writes a file to the store, under a new id. */
export type WriteFile = (content: Blob | ReadableStream<Uint8Array>) => Promise<{ id: string; size: number }>

interface KeeperOptions {
  journal: Journal
  models: Models
  store: FileStore
  /** How much room the files that the server also has may take now. */
  cacheBytes(): Promise<number>
  spaceFreers: SpaceFreer[]
  now(): number
}

/**
 * Keeps the files in the store in step with the rows. A file is written before the commit that names it, and removed
 * after the commit that drops it. So a crash can leave a file without a row, but never a row without its file.
 */
export class FileKeeper {
  /** A cached file that is not evicted for now, because the app has just been given it. */
  justRead: string | undefined
  readonly #options: KeeperOptions
  readonly #spared = new Map<string, Spared>()
  /** The drafts that hold a write which can be cancelled, each with the longest `holdMs` among those. */
  readonly #holds = new WeakMap<Draft, number>()
  /** Removals run one after the other. One that fails leaves its files for the next sweep. */
  #chores: Promise<void> = Promise.resolve()
  #swept: Promise<void> = Promise.resolve()

  constructor(options: KeeperOptions) {
    this.#options = options
  }

  /** Removes what a crash has left behind, and what a smaller cache has no room for. */
  start(): void {
    this.#options.spaceFreers.push(() => this.#emptyCache())
    this.#swept = this.#later(() => this.#sweep())
    void this.#later(() => this.#evict())
  }

  /**
   * Runs `write` to store files, and then commits `change`, which should put them in rows. A file that ends up in no
   * row is removed. If another tab has swept the store meanwhile, the files may be gone, so both steps run again.
   */
  async add<T>(write: (writeFile: WriteFile) => Promise<void>, change: DraftChange<T>, reads: Address[]): Promise<T> {
    const { journal, store, spaceFreers } = this.#options
    await this.#swept
    for (;;) {
      const sweeps = await journal.inspect((draft) => draft.document(FILE_SWEEPS))
      const ids: string[] = []
      try {
        const writeFile: WriteFile = async (content) => {
          const id = newId()
          ids.push(id)
          return { id, size: await store.write(id, content) }
        }
        await withRoom(spaceFreers, async () => {
          // A first try may have stored some of the files.
          for (const id of ids.splice(0)) await store.remove(id)
          await write(writeFile)
        })
        const result = await journal.write(
          async (draft) => (await draft.document(FILE_SWEEPS)) === sweeps && { value: await change(draft) },
          [FILE_SWEEPS, ...reads],
        )
        if (result) return result.value
      } finally {
        await this.#removeUnused(ids).catch(() => {})
      }
    }
  }

  /** Runs on every draft after all its changes. */
  async finish(draft: Draft): Promise<void> {
    const { dropped, kept, hasGrownCache } = updateHeldFiles(draft, this.#options.models)
    if (dropped.length + kept.size === 0) return
    const holdMs = this.#holds.get(draft)
    const spared = holdMs === undefined ? [] : dropped.filter(({ version }) => !version)
    const sweeps = spared.length > 0 ? await draft.document(FILE_SWEEPS) : undefined
    draft.afterCommit(() => {
      for (const id of kept) this.#stopSparing(id)
      for (const { id } of spared) this.#spare(id, sweeps, holdMs ?? 0)
      if (dropped.length > spared.length) void this.#later(() => this.#removeUnused(dropped.map(({ id }) => id)))
      if (hasGrownCache) void this.#later(() => this.#evict())
    })
  }

  /** Keeps the unsent files that this draft displaces for a while, since its write may be cancelled. */
  allowUndo(draft: Draft, holdMs = 0): void {
    this.#holds.set(draft, Math.max(this.#holds.get(draft) ?? 0, holdMs))
  }

  /** Whether the store still has every file that a cancelled write has brought back into this row. */
  async hasFilesOf(draft: Draft, key: Key): Promise<boolean> {
    const row = await draft.row(key)
    const held = (row && draft.readSet.rows.get(row.key)?.files) ?? []
    const needed = (row?.operations ?? []).flatMap(({ change }) => localFilesIn(change.payload))
    const returned = needed.filter(([, file]) => !held.some(({ id }) => id === file.id))
    if (returned.length === 0) return true
    const sweeps = await draft.document(FILE_SWEEPS)
    return returned.every(([, { id }]) => this.#spared.has(id) && this.#spared.get(id)?.sweeps === sweeps)
  }

  /** Removes displaced files, and waits until no removal is under way. A file is 'due' once its `holdMs` has passed. */
  async tidy(which: 'none' | 'due' | 'all'): Promise<void> {
    const until = { none: -Infinity, due: this.#options.now(), all: Infinity }[which]
    for (const [id, { heldUntil }] of this.#spared) if (heldUntil <= until) this.#release(id)
    // Evicting a file adds its removal to the chores.
    for (let awaited: unknown; awaited !== this.#chores; await awaited) awaited = this.#chores
  }

  #spare(id: string, sweeps: number | undefined, holdMs: number): void {
    const timer = setTimeout(() => this.#release(id), Math.min(Math.max(holdMs, UNDO_MS), MAX_TIMER_MS))
    // In Node, this timer must not keep the process alive.
    Object(timer).unref?.()
    this.#spared.set(id, { sweeps, heldUntil: this.#options.now() + holdMs, timer })
  }

  #stopSparing(id: string): void {
    clearTimeout(this.#spared.get(id)?.timer)
    this.#spared.delete(id)
  }

  #release(id: string): void {
    this.#stopSparing(id)
    void this.#later(async () => {
      // Wait for a `cancel` that has already found the file spared.
      await this.#options.journal.write(() => {})
      await this.#removeUnused([id])
    })
  }

  #later(chore: () => Promise<void>): Promise<void> {
    this.#chores = this.#chores.then(chore).catch(() => {})
    return this.#chores
  }

  async #removeUnused(ids: string[]): Promise<void> {
    const { journal, store } = this.#options
    const [rows = []] = await journal.read(selectUsedAmong(ids))
    const used = new Set(rows.map(({ id }) => id))
    for (const id of ids) if (!used.has(id) && !this.#spared.has(id)) await store.remove(id)
  }

  /**
   * Removes the files that no row has. Another tab may be about to commit one of them. A lock would let a frozen tab
   * stop everyone's saves, so the sweep raises `FILE_SWEEPS` instead, and that tab saves its file again.
   */
  async #sweep(): Promise<void> {
    const { journal, store } = this.#options
    const stored = await store.list()
    const orphans = await journal.write(async (draft) => {
      const [rows = []] = await draft.peek(SELECT_FILE_IDS)
      const used = new Set(rows.map(({ id }) => id))
      const unused = stored.filter((id) => !used.has(id))
      if (unused.length === 0) return unused
      draft.guard(areUnused(unused))
      draft.putDocument(FILE_SWEEPS, ((await draft.document(FILE_SWEEPS)) ?? 0) + 1)
      return unused
    })
    await Promise.allSettled(orphans.map((id) => store.remove(id)))
  }

  /**
   * Makes room on a full disk. Even a commit may not fit, so the cached files are removed first, and their rows are
   * updated afterwards. Until then, a reader finds them missing and downloads them again.
   */
  async #emptyCache(): Promise<boolean> {
    const { journal, store } = this.#options
    const [[cached = []], stored] = await Promise.all([journal.read(selectCachedBeyond(0)), store.list()])
    const isStored = new Set<unknown>(stored)
    const present = cached.filter(({ id }) => isStored.has(id))
    for (const { id } of present) await store.remove(String(id))
    if (present.length > 0) void this.#later(() => this.#forget(async () => cached))
    return present.length > 0
  }

  async #evict(): Promise<void> {
    const room = selectCachedBeyond(await this.#options.cacheBytes())
    await this.#forget(async (draft) => (await draft.peek(room))[0]?.filter(({ id }) => id !== this.justRead) ?? [])
  }

  /** Takes cached files out of their rows. `choose` gives the `key` and the `id` of each. */
  #forget(choose: (draft: Draft) => Promise<SqlRow[]>): Promise<void> {
    return this.#options.journal.write(async (draft) => {
      const beyond = await choose(draft)
      const evicted = new Set(beyond.map(({ id }) => id))
      for (const row of (await draft.rowsByKey(beyond.map(({ key }) => String(key)))).values()) {
        const files = row?.files?.filter(({ id, version }) => !version || !evicted.has(id))
        if (row && files?.length !== row.files?.length) draft.put({ ...row, files })
      }
    })
  }
}
