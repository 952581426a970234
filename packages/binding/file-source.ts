import { dequal } from 'dequal'
import type { Collection, HoldfastError, Key, Row } from 'holdfast'
import { backoffMs } from 'holdfast/machines'
import {
  catchError,
  concat,
  defer,
  distinctUntilChanged,
  finalize,
  fromEvent,
  map,
  merge,
  NEVER,
  Observable,
  of,
  switchMap,
  take,
  timer,
} from 'rxjs'
import { type Bindable, collectionOf, type NameOf } from './client.js'
import { createSource, type Live, type Source } from './source.js'
import type { RowAddress } from './sources.js'

/** The row whose file is wanted. */
export type FileOwner = RowAddress | Pick<Row<unknown>, 'key'>

type ReadResult = Blob | HoldfastError | undefined

/** A URL for a row's file, or `undefined` while there is no such file. It is revoked when it is no longer shown. */
export function fileUrlSource<C extends Bindable, N extends NameOf<C>>(
  client: C,
  name: N,
  owner: FileOwner,
  file: string,
): Source<Live<string | undefined>> {
  const row = typeof owner === 'object' && 'key' in owner ? owner.key : owner
  return createSource<C, { name: N; row: RowAddress; file: string }, string | undefined>(
    client,
    { name, row, file },
    (client) => {
      if (row === undefined) return concat(of(undefined), NEVER)
      const collection = collectionOf<C, N>(client, name)
      return collection.watchRow(row).pipe(
        // The file is read again only if one of these changes, so that editing another field does not reload an image.
        map((found) => ({
          found,
          // Core keeps the file's version in a hidden field of the Row: see `FILE_MARK` in core/model/file-values.ts.
          version: Object(found).fileStamps?.[`\uFDD0${file}`],
          // Only a file that was chosen on this device has a name.
          // It loses it if the server turns out to have another file.
          isChosenHere: !!found?.files?.[file]?.name,
        })),
        distinctUntilChanged(
          (a, b) => !a.found === !b.found && dequal(a.version, b.version) && a.isChosenHere === b.isChosenHere,
        ),
        switchMap(({ found }) => (found ? readUntilDone(collection, found.key, file, 0) : of(undefined))),
        toUrls,
      )
    },
  )
}

/** Reads the file. After a temporary failure, it emits the error and tries again, at once if the page comes online. */
function readUntilDone(
  collection: Pick<Collection<unknown>, 'readFile'>,
  key: Key,
  file: string,
  failures: number,
): Observable<ReadResult> {
  const controller = new AbortController()
  return defer(() => collection.readFile(key, file, { signal: controller.signal })).pipe(
    finalize(() => controller.abort()),
    catchError((error: HoldfastError) => {
      const { code, httpStatus = 500 } = error
      const isTemporary = code === 'request-failed' && (httpStatus >= 500 || [401, 408, 429].includes(httpStatus))
      if (!isTemporary) return of(error)
      const due$ = merge(timer(backoffMs(failures + 1, Math.random())), fromEvent(globalThis, 'online')).pipe(take(1))
      return concat(of(error), due$.pipe(switchMap(() => readUntilDone(collection, key, file, failures + 1))))
    }),
  )
}

/** Gives each Blob a URL, which stays valid until the next value has been emitted. */
function toUrls(reads$: Observable<ReadResult>): Observable<string | HoldfastError | undefined> {
  return new Observable((subscriber) => {
    let shown = ''
    const urls$ = reads$.pipe(switchMap(async (read) => (read instanceof Blob ? withoutScriptAccess(read) : read)))
    subscriber.add(() => URL.revokeObjectURL(shown))
    return urls$.subscribe({
      next(value) {
        const [old, next] = [shown, value instanceof Blob ? URL.createObjectURL(value) : value]
        shown = typeof next === 'string' ? next : ''
        subscriber.next(next)
        URL.revokeObjectURL(old)
      },
      error: (error) => subscriber.error(error),
      complete: () => subscriber.complete(),
    })
  })
}

/**
 * An object URL has the app's origin, so a script in a file that is opened in a tab could read the app's data. An SVG image
 * therefore gets a data URL, which has no origin, and any other type that a browser may run is made a download.
 */
async function withoutScriptAccess(blob: Blob): Promise<Blob | string> {
  const type = blob.type.split(';')[0]?.trim() ?? ''
  if (/^((image|audio|video)\/[\w.-]+|application\/pdf|text\/plain)$/.test(type) && !blob.type.includes(','))
    return blob
  if (type === 'image/svg+xml') return `data:${type},${encodeURIComponent(await blob.text())}`
  return blob.slice(0, blob.size, 'application/octet-stream')
}
