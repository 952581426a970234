import express, { type Express } from 'express'
import { presigned } from 'holdfast/files'
import { beforeAll, expect, it } from 'vitest'
import { probe, writing } from '../../packages/cli/probe/probe.suite.js'
import { awkwardFile, expectStored, fetchFile, isUpload, itCarriesFiles, openDevice } from './story/files.suite.js'
import { proxyTo } from './story/workspace.js'
import { findingsWith, serveFindings } from './support/findings-api.js'
import { startMinio } from './support/minio.js'

let minio: Awaited<ReturnType<typeof startMinio>>

beforeAll(async () => {
  minio = await startMinio()
  return minio.stop
})

const photo = () =>
  presigned({
    async sign(file, fetch) {
      const headers = { 'Content-Type': 'application/json' }
      const { url } = await (await fetch('/uploads', { method: 'POST', headers, body: JSON.stringify(file) })).json()
      return { url, fields: { upload: file.key } }
    },
  })

/** `expiredFirst` is how many of the first upload URLs were signed so long ago that they have expired. */
async function createServer(expiredFirst = 0) {
  const bucket = `${minio.url}/${crypto.randomUUID()}`
  await minio.s3.fetch(bucket, { method: 'PUT' })
  const storage = await proxyTo({ baseUrl: minio.url })

  async function sign(method: string, key: string, ageMs = 0): Promise<string> {
    const datetime = new Date(Date.now() - ageMs).toISOString().replace(/[-:]|\.\d+/g, '')
    const { url } = await minio.s3.sign(`${bucket}/${key}?X-Amz-Expires=300`, {
      method,
      aws: { signQuery: true, datetime },
    })
    return url.replace(minio.url, storage.url)
  }
  let signed = 0
  const mount = (app: Express) =>
    app.post('/uploads', express.json(), async ({ body }, response) => {
      response.json({ url: await sign('PUT', body.key, signed++ < expiredFirst ? 600_000 : 0) })
    })
  const { baseUrl, findings } = await serveFindings(mount, (key) => sign('GET', key))
  const objectAt = async (key: string) => fetchFile(await minio.s3.sign(`${bucket}/${key}`))

  return {
    baseUrl,
    storage,
    // MinIO refuses a signed URL that also comes with an Authorization header.
    tokens: { live: async () => 'for-the-api-alone', dead: async () => 'dead' },
    collections: findingsWith(photo()),
    draft: { title: 'Leak' },
    rows: () =>
      Promise.all(findings.map(async ({ id, upload }) => ({ id, photo: upload ? await objectAt(upload) : undefined }))),
    objectCount: async () => (await (await minio.s3.fetch(`${bucket}?list-type=2`)).text()).match(/<Key>/g)?.length,
  }
}

// A PUT whose answer was lost is repeated, which replaces the object with itself.
itCarriesFiles(createServer, [200])

it('signs again when the URL has expired', async () => {
  const server = await createServer(1)
  const device = await openDevice(server)
  const photo = awkwardFile()
  await device.rows().create(server.draft, { files: { photo } })
  expect(await device.settle()).toEqual([])
  expect(device.uploads()).toEqual([403, 200])
  await expectStored(server, photo)
})

it('leaves one object when a crash follows the upload', async () => {
  const server = await createServer()
  const device = await openDevice(server)
  const photo = awkwardFile()
  await device.rows().create(server.draft, { files: { photo } })
  await device.crashAfter(isUpload)
  expect(await device.settle()).toEqual([])
  expect(await server.objectCount()).toBe(1)
  await expectStored(server, photo)
})

it('is refused by the probe, because it answers in XML', async () => {
  const bucket = `${minio.url}/${crypto.randomUUID()}`
  await minio.s3.fetch(bucket, { method: 'PUT' })
  expect((await probe(bucket, ...writing())).stderr).toMatch(/request-failed: .* 403.* does not seem to offer JSON/)
})
