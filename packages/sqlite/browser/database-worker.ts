import type { SqlRow } from 'holdfast'
import type { SQLocalProcessor } from 'sqlocal'
import type { Batch, BatchResult } from '../batch.js'
import { closedError, faultError } from '../errors.js'
import type { StorageFault } from '../fault.js'
import { PATIENCE_MS } from './folders.js'

type Input = Exclude<Parameters<SQLocalProcessor['postMessage']>[0], MessageEvent>
type Output = Parameters<NonNullable<SQLocalProcessor['onmessage']>>[0]
type Question<Message = Input> = Message extends { queryKey: string } ? Omit<Message, 'queryKey'> : never
type Answer<Type> = Extract<Output, { type: Type }>

/**
 * The page's end of the worker. It sends SQLocal's messages itself, because SQLocal's client takes a Web Lock for
 * each query, waits for ever if the worker dies, and makes a bundler emit SQLite twice more.
 */
export class DatabaseWorker {
  readonly #worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' })
  readonly #waiting = new Map<string, { resolve(answer: Output): void; reject(error: unknown): void }>()
  readonly #stopping = new AbortController()
  #asked = 0
  /** Aborted once the worker is gone. Its unanswered calls reject with the reason, and may have been applied. */
  readonly stopped: AbortSignal = this.#stopping.signal

  constructor() {
    this.#worker.onmessage = ({ data }: MessageEvent<Output>) => this.#receive(data)
    this.#worker.onerror = (event) => {
      event.preventDefault()
      this.#fail(event.message ?? "its worker did not load; check that the app's assets are served and cached")
    }
  }

  /** Opens the database in the OPFS folder at `path`, or in memory if that is ':memory:'. */
  async open(path: string): Promise<void> {
    const timeout = setTimeout(() => this.#fail(`it did not open within ${PATIENCE_MS / 1000} s`), PATIENCE_MS)
    try {
      this.#worker.postMessage({ type: 'config', config: { databasePath: path, clientKey: path } } satisfies Input)
      const { info } = await this.#ask<'info'>({ type: 'getinfo' })
      if (path !== ':memory:' && info.storageType !== 'opfs') throw unavailable('SQLocal fell back to memory')
    } catch (error) {
      // A damaged database stays open: every batch reports the damage, and it can still be exported.
      if (Object(error).code === 'storage-corrupt') return
      this.terminate(error)
      throw error
    } finally {
      clearTimeout(timeout)
    }
  }

  async run({ statements }: Batch): Promise<BatchResult> {
    try {
      const { data } = await this.#ask<'data'>({ type: 'batch', statements } as Question)
      return data.map(({ rows }) => rows as SqlRow[])
    } catch (error) {
      if (error === 'refused') return error
      throw error
    }
  }

  async export(): Promise<Uint8Array> {
    return new Uint8Array((await this.#ask<'buffer'>({ type: 'export' })).buffer)
  }

  /** Answers the calls made so far and gives up the files. The worker stays, ready to open them again. */
  async close(): Promise<void> {
    await this.#ask<'success'>({ type: 'destroy', skipOptimize: true })
  }

  terminate(reason: unknown = closedError()): void {
    this.#worker.terminate()
    this.#stopping.abort(reason)
    for (const { reject } of this.#waiting.values()) reject(reason)
    this.#waiting.clear()
  }

  #ask<Type>(question: Question): Promise<Answer<Type>> {
    return new Promise<Output>((resolve, reject) => {
      this.stopped.throwIfAborted()
      const queryKey = String(++this.#asked)
      this.#worker.postMessage({ ...question, queryKey })
      this.#waiting.set(queryKey, { resolve, reject })
    }) as Promise<Answer<Type>>
  }

  #receive(answer: Output): void {
    if (!('queryKey' in answer) || answer.queryKey === null) return
    const caller = this.#waiting.get(answer.queryKey)
    this.#waiting.delete(answer.queryKey)
    if (answer.type !== 'error') caller?.resolve(answer)
    else caller?.reject(answer.error === 'refused' ? answer.error : faultError(answer.error as StorageFault))
  }

  #fail(detail: string): void {
    this.terminate(unavailable(detail))
  }
}

function unavailable(detail: string): Error {
  return faultError({ code: 'storage-unavailable', detail })
}
