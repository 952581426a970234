import { collection } from 'holdfast'
import { fakeServer, virtualClock } from 'holdfast/testing'
import { z } from 'zod'

/** How long the kept database's two deletes are held. */
export const HOLD_MS = 60_000

const Order = z.object({
  title: z.string(),
  customerId: z.string().optional(),
  tags: z.array(z.string()),
  address: z.object({ cityId: z.string() }).optional(),
  lines: z.array(z.object({ productId: z.string() })).optional(),
})

/** The app that wrote the kept database in this folder, with the server as it was at that time. */
export function featuresApp() {
  const clock = virtualClock()
  const server = fakeServer({ clock, changes: false })
  for (const name of ['Leaving', 'Staying']) server.collection('customers').create({ name })
  for (const name of ['Going', 'Lasting']) server.collection('tags').create({ name })
  server.collection('orders').create({ title: 'Hidden', customerId: 1, tags: [] })
  server.collection('orders').create({ title: 'Cleared', customerId: 2, tags: [1, 2] })
  server.collection('orders').create({ title: 'Base', customerId: 2, tags: [2] })

  const named = (name: string) => collection({ schema: z.object({ name: z.string() }), remote: server.remote(name) })
  const collections = {
    customers: named('customers'),
    tags: named('tags'),
    cities: named('cities'),
    products: named('products'),
    orders: collection({
      schema: Order,
      remote: server.remote('orders'),
      refs: {
        customerId: { to: 'customers', onDelete: 'cascade' },
        tags: { to: 'tags', onDelete: 'clear' },
        'address.cityId': 'cities',
        'lines.*.productId': 'products',
      },
      conflict: 'merge-fields',
      merge: { tags: 'set' },
    }),
  }
  return { clock, server, options: { account: 'format', collections, http: server.http, now: clock.now } }
}
