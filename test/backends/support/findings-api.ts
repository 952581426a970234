import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import express, { type Express } from 'express'
import { collection, type FileField } from 'holdfast'
import { rest } from 'holdfast/rest'
import { onTestFinished } from 'vitest'
import { z } from 'zod'

/** `upload` names a file that was sent to a storage service beforehand. */
interface Finding {
  id: number
  title: string
  upload?: string
}

/**
 * Serves `/findings` for the length of a test. It stands for the API in front of a storage service: it keeps only the name
 * of an upload, and gives the URL that `urlOf` makes of it. `mount` adds the routes for uploading.
 */
export async function serveFindings(mount: (app: Express) => void, urlOf: (upload: string) => Promise<string>) {
  const findings: Finding[] = []
  const present = async ({ upload, ...finding }: Finding) => ({
    ...finding,
    photo: upload ? await urlOf(upload) : null,
  })
  const app = express()
  mount(app)
  app.use(express.json())
  app.get('/findings', async (_, response) => response.json(await Promise.all(findings.map(present))))
  app.get('/findings/:id', async ({ params }, response) => response.json(await present(findings[+params.id - 1]!)))
  app.post('/findings', async ({ body }, response) => {
    findings.push({ ...body, id: findings.length + 1 })
    response.status(201).json(await present(findings.at(-1)!))
  })
  app.patch('/findings/:id', async ({ params, body: { photo, ...change } }, response) => {
    const finding = Object.assign(findings[+params.id - 1]!, change, photo === null && { upload: undefined })
    response.json(await present(finding))
  })
  const server = app.listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, findings }
}

/** A device's collections for that API. */
export const findingsWith = (photo: FileField) => ({
  rows: collection({ schema: z.object({ title: z.string() }), remote: rest('/findings'), files: { photo } }),
})
