import type { SqlRow } from 'holdfast'
import type { SQLocalProcessor } from 'sqlocal'
import type { SqlBatch, SqlBatchResult } from '../batch.js'
import { closedError, faultError } from '../errors.js'
import type { StorageFault } from '../fault.js'
import { WAIT_TIMEOUT_MS } from './folders.js'

type Input = Exclude<Parameters<SQLocalProcessor['postMessage']>[0], MessageEvent>
type Output = Parameters<NonNullable<SQLocalProcessor['onmessage']>>[0]
type WorkerRequest<Message = Input> = Message extends { queryKey: string } ? Omit<Message, 'queryKey'> : never
type WorkerResponse<Type> = Extract<Output, { type: Type }>

/**
 * Sends requests from the page to the worker that runs SQLite.
 *
 * It posts SQLocal's messages directly. SQLocal's own client is not used, because that takes a Web Lock for each query,
 * waits forever if the worker dies, and makes a bundler emit two more copies of SQLite.
 */
export class DatabaseWorker {
  readonly #worker: Worker
  readonly #key: string | undefined
  readonly #waiting = new Map<string, { resolve(response: Output): void; reject(error: unknown): void }>()
  readonly #stopping = new AbortController()
  #lastQueryKey = 0
  /**
   * Aborted when the worker has been terminated. Unanswered calls then reject with this signal's reason, although the
   * worker may have applied them.
   */
  readonly stopped: AbortSignal = this.#stopping.signal

  /** `worker` has to call `serve`. `key` is for an engine that encrypts. */
  constructor(worker: Worker, key?: string) {
    this.#worker = worker
    this.#key = key
    this.#worker.onmessage = ({ data }: MessageEvent<Output>) => this.#receive(data)
    this.#worker.onerror = (event) => {
      event.preventDefault()
      this.#fail(event.message ?? "its worker did not load; check that the app's assets are served and cached")
    }
  }

  /** Opens the database in the OPFS folder at `path`, or in memory if that is ':memory:'. */
  async open(path: string): Promise<void> {
    const timeout = setTimeout(() => this.#fail(`it did not open within ${WAIT_TIMEOUT_MS / 1000} s`), WAIT_TIMEOUT_MS)
    try {
      const config = { databasePath: path, clientKey: path, key: this.#key }
      this.#worker.postMessage({ type: 'config', config } satisfies Input)
      const { info } = await this.#request<'info'>({ type: 'getinfo' })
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

  async run({ statements }: SqlBatch): Promise<SqlBatchResult> {
    try {
      const { data } = await this.#request<'data'>({ type: 'batch', statements } as WorkerRequest)
      return data.map(({ rows }) => rows as SqlRow[])
    } catch (error) {
      if (error === 'refused') return error
      throw error
    }
  }

  /**
   * Sends a request that holdfast's code in the worker handles, and not SQLocal. Its reply has the form of SQLocal's.
   */
  async ask(request: { type: string }): Promise<void> {
    await this.#request(request as WorkerRequest)
  }

  async export(): Promise<Uint8Array> {
    return new Uint8Array((await this.#request<'buffer'>({ type: 'export' })).buffer)
  }

  /** Finishes the calls made so far, and closes the files. The worker keeps running, and can open them again. */
  async close(): Promise<void> {
    await this.#request<'success'>({ type: 'destroy', skipOptimize: true })
  }

  terminate(reason: unknown = closedError()): void {
    this.#worker.terminate()
    this.#stopping.abort(reason)
    for (const { reject } of this.#waiting.values()) reject(reason)
    this.#waiting.clear()
  }

  #request<Type>(request: WorkerRequest): Promise<WorkerResponse<Type>> {
    return new Promise<Output>((resolve, reject) => {
      this.stopped.throwIfAborted()
      const queryKey = String(++this.#lastQueryKey)
      this.#worker.postMessage({ ...request, queryKey })
      this.#waiting.set(queryKey, { resolve, reject })
    }) as Promise<WorkerResponse<Type>>
  }

  #receive(response: Output): void {
    if (!('queryKey' in response) || response.queryKey === null) return
    const caller = this.#waiting.get(response.queryKey)
    this.#waiting.delete(response.queryKey)
    if (response.type !== 'error') caller?.resolve(response)
    else caller?.reject(response.error === 'refused' ? response.error : faultError(response.error as StorageFault))
  }

  #fail(detail: string): void {
    this.terminate(unavailable(detail))
  }
}

function unavailable(detail: string): Error {
  return faultError({ code: 'storage-unavailable', detail })
}
