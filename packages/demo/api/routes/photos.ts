import { Schema } from 'holdfast/schema'
import { problem } from 'holdfast/server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { PHOTO_TYPES, Photo } from '../../model.js'
import { authenticate } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { ID, readForm, refuse } from '../input.js'
import { addPhoto, deletePhoto, findImage, findPhoto, photosOf, type StoredPhoto } from '../tables/photos.js'
import { lockTasks } from '../tables/tasks.js'
import { writesTo } from '../write.js'

const MAX_UPLOAD_MB = 10
const MAX_UPLOAD_BYTES = MAX_UPLOAD_MB * 1_000_000

const NewPhoto = Schema.Struct({ ...Photo.fields, image: Schema.instanceOf(File) })

/** Photos never change, so they need no versions. The list has only their names and addresses, and so has no pages. */
export function photoRoutes(services: Services): Hono<Env> {
  const { store } = services
  const write = writesTo('photos', services, MAX_UPLOAD_BYTES)
  const tooLarge = (): Response => problem(413, 'request-too-large', `A photo must be under ${MAX_UPLOAD_MB} MB.`)
  const app = new Hono<Env>().use(authenticate(services), bodyLimit({ maxSize: MAX_UPLOAD_BYTES, onError: tooLarge }))

  app.get('/', async (c) => {
    const photos = await store.transaction((tx) => photosOf(tx, c.var.account))
    return c.json(photos.map(toItem))
  })

  app.get(`/${ID}`, async (c) => {
    const photo = await store.transaction((tx) => findPhoto(tx, c.var.account, c.req.param('id')))
    return photo ? c.json(toItem(photo)) : noSuchPhoto()
  })

  app.get(`/${ID}/image`, async (c) => {
    const image = await store.transaction((tx) => findImage(tx, c.var.account, c.req.param('id')))
    if (!image) return noSuchPhoto()
    return c.body(new Uint8Array(image.bytes), 200, { 'Content-Type': image.type, 'X-Content-Type-Options': 'nosniff' })
  })

  app.post('/', (c) =>
    write(c, async (tx) => {
      const { image, ...photo } = await readForm(c, NewPhoto)
      if (!PHOTO_TYPES.includes(image.type))
        refuse(problem(415, 'unsupported-type', 'A photo must be a JPEG, PNG, WebP, AVIF or GIF image.'))
      // The lock keeps other transactions from deleting the task meanwhile.
      const tasks = await lockTasks(tx, c.var.account)
      if (!(await tasks.find(photo.taskId)))
        refuse(problem(422, 'invalid-input', "This photo's task no longer exists."))
      const stored = await addPhoto(tx, c.var.account, photo, { type: image.type, bytes: await image.bytes() })
      return Response.json(toItem(stored), { status: 201 })
    }),
  )

  app.delete(`/${ID}`, (c) =>
    write(c, async (tx) =>
      (await deletePhoto(tx, c.var.account, c.req.param('id'))) ? new Response(null, { status: 204 }) : noSuchPhoto(),
    ),
  )

  return app
}

/** `image` is the URL from which holdfast downloads the file. It is relative to the API's URL. */
function toItem({ id, taskId, name, position }: StoredPhoto): StoredPhoto & { image: string } {
  return { id, taskId, name, position, image: `photos/${id}/image` }
}

function noSuchPhoto(): Response {
  return problem(404, 'not-found', 'There is no such photo.')
}
