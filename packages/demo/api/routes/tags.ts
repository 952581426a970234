import { Hono } from 'hono'
import { Tag } from '../../model.js'
import { authenticate } from '../authenticate.js'
import type { Services } from '../context.js'
import type { Env } from '../env.js'
import { ID, readBody } from '../input.js'
import { addTag, findTag, type StoredTag, tagsOf } from '../tables/tags.js'
import { deleteTag, noSuchTag } from '../tagging.js'
import { writesTo } from '../write.js'

/** An account has few tags and they never change, so they need no pages, no feed and no versions. */
export function tagRoutes(services: Services): Hono<Env> {
  const { store } = services
  const write = writesTo('tags', services)
  const app = new Hono<Env>().use(authenticate(services))

  app.get('/', async (c) => {
    const tags = await store.transaction((tx) => tagsOf(tx, c.var.account))
    return c.json(tags.filter(({ deleted }) => !deleted).map(toItem))
  })

  app.get(`/${ID}`, async (c) => {
    const tag = await store.transaction((tx) => findTag(tx, c.var.account, c.req.param('id')))
    return tag ? c.json(toItem(tag)) : noSuchTag()
  })

  app.post('/', (c) =>
    write(c, async (tx) => {
      const tag = await addTag(tx, c.var.account, await readBody(c, Tag))
      return Response.json(toItem(tag), { status: 201 })
    }),
  )

  app.delete(`/${ID}`, async (c) => {
    const response = await write(c, async (tx) => {
      await deleteTag(tx, c.var.account, c.req.param('id'))
      return new Response(null, { status: 204 })
    })
    // The tasks that had the tag have changed too.
    services.doorbell.ring('tasks', c.var.account)
    return response
  })

  return app
}

function toItem({ id, name, position }: StoredTag): Omit<StoredTag, 'deleted'> {
  return { id, name, position }
}
