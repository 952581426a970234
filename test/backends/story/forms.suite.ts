import { collection } from 'holdfast'
import { multipart } from 'holdfast/files'
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { headersFor } from './credentials.js'
import { awkwardFile, expectStored, fetchFile, isUpload, itCarriesFiles, openDevice } from './files.suite.js'
import { emptyWorkspace, type Framework } from './framework.js'

/** Files that a preset sends as a form, in the write of their row. */
export function describeForms(framework: Framework): void {
  const { preset, fields } = framework
  const Finding = z.object({
    title: z.string(),
    urgent: z.boolean(),
    [fields.tags]: z.string().array(),
    place: z.object({ room: z.string() }),
    parts: z.object({ name: z.string(), note: z.string() }).array(),
  })
  const parts = [
    { name: 'Pipe', note: 'a[b]=c&d' },
    { name: 'Tap', note: 'Ünïcode' },
  ]
  const draft = { title: 'Leak', urgent: false, [fields.tags]: [], place: { room: 'Cellar' }, parts }

  async function createServer() {
    const workspace = await emptyWorkspace(framework)
    const headers = headersFor(await workspace.tokens?.live())
    const withPhoto = async ({ id, photo }: any) => ({
      id,
      photo: photo ? await fetchFile(new URL(photo, framework.url()).href, headers) : undefined,
    })
    return {
      ...workspace,
      collections: {
        tags: collection({ schema: z.object({ title: z.string() }), remote: preset('/tags') }),
        rows: collection({
          schema: Finding,
          refs: { [fields.tags]: 'tags' },
          remote: preset('/findings'),
          files: { photo: multipart() },
        }),
      },
      draft,
      rows: async () => Promise.all((await workspace.list('/findings')).map(withPhoto)),
    }
  }

  describe('files in a form', () => {
    itCarriesFiles(createServer)

    it('sends booleans, nested fields, arrays and references to new rows beside the file', async () => {
      const server = await createServer()
      const device = await openDevice(server)
      const tags: any = device.client().collections.tags
      const keys = [(await tags.create({ title: 'Wet' })).key, (await tags.create({ title: 'Old' })).key]
      const photo = awkwardFile()
      await device.rows().create({ ...draft, [fields.tags]: keys }, { files: { photo } })
      expect(await device.settle()).toEqual([])

      const [finding] = await server.list('/findings')
      const ids = (await server.list('/tags')).map(({ id }) => id)
      expect(finding).toMatchObject({ ...draft, [fields.tags]: expect.arrayContaining(ids) })
      expect(ids).toHaveLength(2)
      await expectStored(server, photo)
    })

    it('does not make a second row when the answer to a create with a file is lost', async () => {
      const server = await createServer()
      const device = await openDevice(server)
      const photo = awkwardFile()
      await device.rows().create(draft, { files: { photo } })
      device.proxy.loseResponse(isUpload)
      expect(await device.settle()).toMatchObject([{ status: 'conflict', conflict: { reason: 'outcome-unknown' } }])
      expect(device.uploads()).toEqual([201])
      await expectStored(server, photo)
    })
  })
}
