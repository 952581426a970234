import { collection } from 'holdfast'
import { type FakeServerOptions, fakeServer, testDevice, virtualClock } from 'holdfast/testing'
import { onTestFinished } from 'vitest'
import { z } from 'zod'

export const Order = z.object({
  title: z.string(),
  note: z.string().optional(),
  customerId: z.string().nullish(),
  tags: z.array(z.string()).default([]),
  address: z.object({ street: z.string(), zip: z.string().optional(), cityId: z.string().optional() }).optional(),
  lines: z.array(z.object({ productId: z.string(), count: z.number() })).default([]),
})

const Named = z.object({ name: z.string() })

export const ORDER_REFS = {
  customerId: 'customers',
  tags: 'tags',
  'address.cityId': 'cities',
  'lines.*.productId': 'products',
}

interface Setting {
  server?: FakeServerOptions
  /** Options of the `orders` collection. */
  orders?: object
  /** Options of its remote. */
  rest?: object
  /** Options of the `notes` collection, whose rows belong to an order. */
  notes?: object
}

/** A fake API with orders that refer to other rows in every way, and one device that sends only when asked. */
export function related(setting: Setting = {}) {
  const clock = virtualClock()
  const validate = ({ row }: any) => ([row.name, row.title].includes('Bad') ? 'That is bad.' : undefined)
  const server = fakeServer({ clock, changes: false, validate, ...setting.server })
  const named = (name: string) => collection({ schema: Named, remote: server.remote(name) })
  const collectionsWith = (orders = setting.orders) => ({
    customers: named('customers'),
    tags: named('tags'),
    cities: named('cities'),
    products: named('products'),
    orders: collection<any>({
      schema: Order,
      remote: server.remote('orders', setting.rest),
      refs: ORDER_REFS,
      ...orders,
    }),
    notes: collection<any>({
      schema: z.object({ title: z.string(), orderId: z.string().optional(), replyTo: z.string().optional() }),
      remote: server.remote('notes'),
      refs: { orderId: 'orders', replyTo: 'notes' },
      ...setting.notes,
    }),
  })
  const device = testDevice({ collections: collectionsWith(), http: server.http, now: clock.now })
  onTestFinished(device.close)
  const local = (name: string): any => (device.client.collections as any)[name]

  return {
    clock,
    server,
    device,
    collectionsWith,
    local,
    get orders() {
      return local('orders')
    },
    sync: () => device.client.sync(),
    outbox: () => device.client.outbox.list(),
    problems: () => device.client.outbox.problems(),
    titles: async (name = 'orders') => (await local(name).find()).map(({ data }: any) => data.title),
    dataOf: async (key: string) => (await local('orders').get(key))?.data,
    writes: () =>
      server.requests.filter(({ method }) => method !== 'GET').map(({ method, path }) => `${method} ${path}`),
    /** Creates a row with this name on the device, and returns its key. */
    make: async (name: string, text: string): Promise<string> => (await local(name).create({ name: text })).key,
    /** Puts a row on the server, pulls its collection, and returns the row's key. */
    async existing(name: string, fields: object): Promise<string> {
      const { id } = server.collection(name).create(fields)
      await local(name).pull()
      return (await local(name).get({ id })).key
    },
  }
}
