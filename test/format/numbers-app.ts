import { collection, createClient, type Store } from 'holdfast'
import { rest } from 'holdfast/rest'
import { manualScheduler } from 'holdfast/scheduler'
import { z } from 'zod'

/** Everyday fractions, and very large and very small numbers, which the SQLite of release 0.1.0 read a little wrong. */
export const NUMBERS = [0.1, 0.1 + 0.2, 19.99, -1 / 3, 1e21, 5e-324, 9e118, 7.9687611e-120, 3.772334435985547e282]

/** The app that wrote `released/numbers.sqlite` in Chromium. It pulled one row for each of the numbers. */
export function numbersApp(store: Store) {
  const measures = collection({
    schema: z.object({ value: z.number() }),
    remote: rest('/measures'),
    indexes: [['value']],
  })
  const fetch = async () => Response.json(NUMBERS.map((value, index) => ({ id: index + 1, value })))
  return createClient({
    account: 'format',
    store,
    collections: { measures },
    http: { baseUrl: 'https://api.test', fetch },
    scheduler: manualScheduler(),
  })
}
