import { mkdtempSync, openAsBlob, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { FileStore } from '@tus/file-store'
import { Server } from '@tus/server'
import express from 'express'
import { tus } from 'holdfast/files'
import { expect, it, onTestFinished } from 'vitest'
import { probe, writing } from '../../packages/cli/probe/probe.suite.js'
import { AWKWARD_NAME, awkwardFile, expectStored, isUpload, itCarriesFiles, openDevice } from './story/files.suite.js'
import { findingsWith, serveFindings } from './support/findings-api.js'

const MIB = 2 ** 20

async function createServer(maxSize?: number) {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-tus-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const store = new FileStore({ directory })
  const uploads = new Server({ path: '/uploads', datastore: store, maxSize })
  const { baseUrl, findings } = await serveFindings(
    (app) => {
      app.all('/uploads{/*rest}', (request, response) => uploads.handle(request, response))
      // The protocol has no downloads. @tus/server adds them, but answers 500 for a name that a header cannot hold.
      app.use('/media', express.static(directory))
    },
    async (id) => `/media/${id}`,
  )
  const fileOf = (id?: string) => (id ? openAsBlob(join(directory, id)) : undefined)
  return {
    baseUrl,
    store,
    collections: findingsWith(tus({ endpoint: '/uploads', fields: (url) => ({ upload: basename(url) }) })),
    draft: { title: 'Leak' },
    rows: () => Promise.all(findings.map(async ({ id, upload }) => ({ id, photo: await fileOf(upload) }))),
    uploadIds: () => readdirSync(directory).filter((name) => !name.endsWith('.json')),
  }
}

async function attach(photo: File, maxSize?: number) {
  const server = await createServer(maxSize)
  const device = await openDevice(server)
  const { key } = await device.rows().create(server.draft, { files: { photo } })
  const offsets = () => device.proxy.requests.filter(isUpload).map(({ headers }) => Number(headers['upload-offset']))
  return { server, device, key, offsets }
}

itCarriesFiles(createServer)

it('goes on from the last byte that the server has, after a crash and after a lost answer', async () => {
  const photo = awkwardFile(17 * MIB)
  const { server, device, offsets } = await attach(photo)
  await device.crashAfter(isUpload)
  device.proxy.loseResponse(isUpload)
  expect(await device.settle()).toEqual([])
  expect(offsets()).toEqual([0, 8 * MIB, 16 * MIB])
  expect(server.uploadIds()).toHaveLength(1)
  const { metadata } = await server.store.getUpload(server.uploadIds()[0]!)
  expect(metadata).toEqual({ filename: AWKWARD_NAME, filetype: 'image/png' })
  await expectStored(server, photo)
})

it('starts again when the server has dropped the unfinished upload', async () => {
  const photo = awkwardFile(9 * MIB)
  const { server, device, offsets } = await attach(photo)
  await device.crashAfter(isUpload)
  await server.store.remove(server.uploadIds()[0]!)
  expect(await device.settle()).toEqual([])
  expect(offsets()).toEqual([0, 0, 8 * MIB])
  await expectStored(server, photo)
})

it('sends an empty file', async () => {
  const photo = new File([], 'empty.txt')
  const { server, device } = await attach(photo)
  expect(await device.settle()).toEqual([])
  await expectStored(server, photo)
})

it('keeps a file that is too large for the server, with the reason, and makes no row', async () => {
  const photo = awkwardFile()
  const { server, device, key } = await attach(photo, 1000)
  expect(await device.settle()).toMatchObject([{ status: 'permanent-failure', error: { httpStatus: 413 } }])
  expect((await device.rows().readFile(key, 'photo')).size).toBe(photo.size)
  expect(await server.rows()).toEqual([])
})

it('is refused by the probe, because it has no list', async () => {
  const server = await createServer()
  const { stderr } = await probe(`${server.baseUrl}/uploads`, ...writing())
  expect(stderr).toContain('request-failed: The list was answered with 404')
  expect(server.uploadIds()).toEqual([])
})
