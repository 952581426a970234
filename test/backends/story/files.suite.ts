import { createHash, randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { AnyClient, CollectionOptions, ServerId } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { testDevice, virtualClock } from 'holdfast/testing'
import { expect, it, onTestFinished } from 'vitest'
import type { LoggedRequest } from '../../support/fault-proxy.js'
import { headersFor } from './credentials.js'
import { proxyTo, type Workspace } from './workspace.js'

export const AWKWARD_NAME = '../Prüfung "1"; 50% #2?\\\r\n写真.png'

/** A file with every byte value, and with lines that look like those of a form, at its start and its end too. */
export function awkwardFile(randomSize = 100_000): File {
  const lines = '\r\n--holdfast-\r\nContent-Disposition: form-data; name="title"\r\n\r\n--\r\n'
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte)
  return new File([lines, everyByte, randomBytes(randomSize), lines], AWKWARD_NAME, { type: 'image/png' })
}

/** Stands for a file's bytes in a comparison, so that a failure prints one line. */
export async function digestOf(blob: Blob | undefined): Promise<string | undefined> {
  if (!blob) return undefined
  const hash = createHash('sha256').update(new Uint8Array(await blob.arrayBuffer()))
  return `${blob.size} bytes, ${hash.digest('hex')}`
}

/** Fetches a file without holdfast. */
export async function fetchFile(url: string | Request, headers?: Record<string, string>): Promise<Blob> {
  const response = await fetch(url, headers && { headers })
  if (!response.ok) throw new Error(`The file's URL answered ${response.status}.`)
  return response.blob()
}

type Proxy = Awaited<ReturnType<typeof proxyTo>>

/** An empty collection on a real server. Its rows have a `title`, and a file named `photo`. */
export interface FileServer extends Pick<Workspace, 'baseUrl' | 'tokens'> {
  /** The device's collections. The one with the file is `rows`. */
  collections: Record<string, CollectionOptions<any, any>>
  /** The data of a new row. */
  draft: object
  /** The server's rows, read without holdfast. */
  rows(): Promise<{ id: ServerId; photo?: Blob }[]>
  /** The proxy that uploads pass through, if they do not go to the API. */
  storage?: Proxy
}

/** Whether a request brings a file's bytes. */
export const isUpload = ({ headers }: LoggedRequest): boolean =>
  /^(multipart|image)\/|octet-stream/.test(headers['content-type'] ?? '')

/** A new device with a store on disk, behind a fault proxy of its own. */
export async function openDevice(server: FileServer) {
  const proxy = await proxyTo(server)
  const token = await server.tokens?.live()
  const clock = virtualClock()
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-device-'))
  const device = testDevice({
    store: sqlite({ name: 'files', directory }),
    collections: server.collections,
    http: { baseUrl: proxy.baseUrl },
    auth: { headers: () => headersFor(token) },
    now: clock.now,
  })
  onTestFinished(async () => {
    await device.close()
    rmSync(directory, { recursive: true })
  })
  const client = (): AnyClient => device.client as AnyClient
  const rows = (): any => client().collections.rows
  const storage = server.storage ?? proxy

  /** Syncs often enough for every retry and every step, and returns what is left in the outbox. */
  async function settle() {
    for (let round = 0; round < 4; round++) {
      await client().sync()
      await clock.advance(60_000)
    }
    return client().outbox.list()
  }

  return {
    proxy,
    storage,
    client,
    rows,
    settle,
    crash: device.crash,
    /** The statuses with which the server has answered uploads. */
    uploads: () => storage.requests.filter(isUpload).flatMap(({ status }) => status ?? []),
    /** Starts a sync, and crashes once the server has answered a request that matches. */
    async crashAfter(match: (request: LoggedRequest) => boolean): Promise<void> {
      const held = storage.holdResponse(match)
      const synced = client().sync()
      await Promise.race([held.reached, synced.then(() => expect.fail('The sync ended without that request.'))])
      await device.crash()
      held.release()
    },
    /** Pulls, and reads the file of each row. */
    async pullFiles(): Promise<(string | undefined)[]> {
      await rows().pull({ fresh: true })
      const found: { key: string }[] = await rows().find()
      return Promise.all(found.map(async ({ key }) => digestOf(await rows().readFile(key, 'photo'))))
    },
  }
}

/** Expects the server to have one row with this file, and a second device to read the same bytes. */
export async function expectStored(server: FileServer, file: Blob | undefined): Promise<void> {
  const expected = [await digestOf(file)]
  expect(await Promise.all((await server.rows()).map(({ photo }) => digestOf(photo)))).toEqual(expected)
  expect(await (await openDevice(server)).pullFiles()).toEqual(expected)
}

/**
 * The life of a file, which is the same for every way of sending it. `repeats` are the statuses of the requests that
 * bring the same bytes again after an upload whose answer was lost.
 */
export function itCarriesFiles(createServer: () => Promise<FileServer>, repeats: number[] = []): void {
  async function withFile() {
    const server = await createServer()
    const device = await openDevice(server)
    const photo = awkwardFile()
    const { key } = await device.rows().create(server.draft, { files: { photo } })
    return { server, device, photo, key }
  }

  it('sends a file once that was attached offline before a crash, and keeps it through an edit', async () => {
    const { server, device, photo, key } = await withFile()
    await device.proxy.goOffline()
    await device.client().sync()
    await device.crash()
    await device.proxy.goOnline()
    expect(await device.settle()).toEqual([])
    await device.rows().update(key, { title: 'Edited' })
    expect(await device.settle()).toEqual([])
    await expectStored(server, photo)
    expect(device.uploads()).toHaveLength(1)

    await device.rows().pull({ fresh: true })
    expect((await device.rows().get(key)).files.photo.onDevice).toBe(true)
  })

  it.for(['a lost answer', 'a crash'])('replaces a file with one of the same name, past %s', async (fault) => {
    const { server, device, photo, key } = await withFile()
    await device.settle()
    const colleague = await openDevice(server)
    expect(await colleague.pullFiles()).toEqual([await digestOf(photo)])

    const newer = awkwardFile()
    await device.rows().update(key, { title: 'Edited' }, { files: { photo: newer } })
    if (fault === 'a crash') await device.crashAfter(isUpload)
    else device.storage.loseResponse(isUpload)
    expect(await device.settle()).toEqual([])
    expect(device.uploads().slice(2)).toEqual(repeats)
    await expectStored(server, newer)
    expect(await colleague.pullFiles()).toEqual([await digestOf(newer)])
    expect(await colleague.rows().find()).toMatchObject([{ data: { title: 'Edited' } }])
  })

  it('removes a file past a lost answer, and keeps its row', async () => {
    const { server, device, key } = await withFile()
    await device.settle()
    await device.rows().update(key, {}, { files: { photo: null } })
    device.proxy.loseResponse(({ method }) => method !== 'GET')
    expect(await device.settle()).toEqual([])
    await expectStored(server, undefined)
    expect(await device.rows().get(key)).toMatchObject({ sync: { status: 'confirmed' } })
    expect(await device.rows().readFile(key, 'photo')).toBeUndefined()
  })
}
