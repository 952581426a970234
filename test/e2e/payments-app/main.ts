/// <reference types="vite/client" />
import { collection, createClient } from 'holdfast'
import { compression } from 'holdfast/compression'
import { httpCache } from 'holdfast/http-cache'
import { rest } from 'holdfast/rest'
import { backgroundSync } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import { z } from 'zod'
import { RequestQueue } from '../../../packages/scheduler/request-queue.js'
import workerUrl from './service-worker.ts?worker&url'

const plugins = {
  httpCache: () => httpCache({ maxBytes: 100_000 }),
  compression: () => compression({ accepts: () => true }),
}

export interface PaymentsSetup {
  account?: string
  write?: 'optimistic' | 'online-only'
  plugin?: keyof typeof plugins
  /** Whether a service worker sends what the page could not. */
  sendsInBackground?: boolean
}

async function open({ account = 'ada', write, plugin, sendsInBackground }: PaymentsSetup) {
  if (sendsInBackground) {
    await navigator.serviceWorker.register(workerUrl)
    await navigator.serviceWorker.ready
  }
  let skippedMs = 0
  const client = createClient({
    account,
    now: () => Date.now() + skippedMs,
    store: sqlite({ name: 'payments' }),
    http: { baseUrl: `${location.origin}/api` },
    auth: { headers: () => ({ Authorization: `Bearer ${account}` }) },
    scheduler: sendsInBackground ? backgroundSync() : undefined,
    plugins: plugin ? [plugins[plugin]()] : [],
    collections: {
      payments: collection({
        schema: z.object({ memo: z.string() }),
        remote: rest('/payments', { idempotency: true }),
        write,
      }),
    },
  })
  await client.ready()
  const { payments } = client.collections
  return {
    client,
    payments,
    /** Puts the client's clock forward. */
    skip(ms: number): void {
      skippedMs += ms
    },
    /** Each stored payment, as its memo and its status. */
    shown: async () => (await payments.find()).map(({ data, sync }) => [data.memo, sync.status]),
    /** How many requests the service worker holds. */
    countParcels: async () =>
      (await new RequestQueue('', account).transactIfExists((transaction) => transaction.all()))?.length ?? 0,
  }
}

declare global {
  const bank: Awaited<ReturnType<typeof open>>
  /** Opens the client as `bank`. */
  function openBank(setup: PaymentsSetup): Promise<void>
}

Object.assign(globalThis, {
  openBank: async (setup: PaymentsSetup) => void Object.assign(globalThis, { bank: await open(setup) }),
})
