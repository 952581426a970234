import type { AnyActor } from 'xstate'
import type { ServerId } from './identity.js'
import type { RemoteRequest } from './remote-port.js'
import type { Fetch } from './requests.js'

/** What is known of a file without reading it. */
export interface FileInfo {
  name: string
  type: string
  size: number
}

/** A file with its bytes. `id` is the same on every attempt to send it. */
export interface OpenFile extends FileInfo {
  id: string
  blob: Blob
}

/**
 * An extension that says how one file of a row travels, as the functions of `holdfast/files` make it. The client stores
 * the file, decides when to send it and judges the answers. Unstable: its members may change in any release.
 */
export interface FileField {
  /** Whether the bytes are sent before the row's own write, in it, or in a request after it. */
  readonly when: 'before' | 'with' | 'after'
  /** The field that holds the file in the body of the row's write. Default: the file's name in `files`. */
  readonly serverName?: string
  /** For 'after': false sends the request without the row's version. */
  readonly conditional?: boolean
  readonly transfer: FileTransfer
  /** Always `unstable_fileEngine`. */
  readonly engine: object
  /** Finds the file in the server's item. `null`: the item says that there is none. `undefined`: it does not say. */
  locate(item: unknown, name: string): { url: string; version: string | number } | null | undefined
  /** For 'before': sends the bytes, and returns the fields to add to the row's write. */
  upload?(file: OpenFile, context: UploadContext): Promise<object>
  /** For 'after': the request to store. Its body has `placeholder` where the file goes. */
  request?(file: FileInfo & { id: ServerId }, name: string, placeholder: string): RemoteRequest
  /** For 'after': the request that removes the file. Without one, the row's write sets the file's field to null. */
  remove?(row: { id: ServerId; item: unknown }): RemoteRequest
  /**
   * For 'with' and 'after': puts the files, given by placeholder, into a stored request. Equal input gives equal bytes.
   */
  encode?(request: RemoteRequest, files: Map<string, OpenFile>, boundary: string): RemoteRequest & { body: Blob }
}

/** What the client lends to `FileField.upload`. */
export interface UploadContext {
  /** The same as `client.fetch`. */
  fetch: Fetch
  /**
   * Sends one request. It rejects with 'request-failed' unless the answer is a success. `offset` is where the body
   * starts in the file. Credentials go only to the API's origin, and not at all with `isAnonymous`.
   */
  send(
    request: RemoteRequest & { body?: Blob },
    options?: { offset?: number; isAnonymous?: boolean },
  ): Promise<{ headers: Headers; url: string }>
  /** Rejects if `work` takes longer than a request may. */
  inTime<T>(work: Promise<T>): Promise<T>
  /** What an earlier attempt has given to `remember`. It survives a restart. */
  remembered?: string
  remember(value: string): Promise<void>
  showMachine(actor: AnyActor): void
}

/** Moves bytes in the way that suits the platform. */
export interface FileTransfer {
  /** Sends a request whose body is a Blob. It calls `onProgress` at the start if it is able to report progress. */
  carry(url: string, init: RequestInit, context: CarryContext): Promise<Response>
  /** Gives a file's bytes to `keep`. The stream fails if the download is cut off, falls silent or is too large. */
  download<T>(
    url: string,
    context: DownloadContext,
    keep: (bytes: ReadableStream<Uint8Array>, type: string) => Promise<T>,
  ): Promise<T>
  /** Whether the file at `url` has exactly these bytes. Once `enoughBytes` have matched, the rest is not compared. */
  isStoredAt(url: string, blob: Blob, context: DownloadContext, enoughBytes?: number): Promise<boolean>
}

export interface CarryContext {
  fetch: Fetch
  /** The app has given its own `http.fetch`, so the request must go through it. */
  mustUseFetch: boolean
  onProgress(sentBytes: number): void
}

export interface DownloadContext {
  baseUrl: URL
  /** The same as `client.fetch`. */
  fetch: Fetch
  /**
   * For a request whose redirects the browser follows itself. Of the account's headers it sends only Authorization,
   * because a browser drops only that one at a redirect to another origin.
   */
  fetchFollowing: Fetch
  timeoutMs: number
  maxBytes: number
  signal: AbortSignal
}
