import { idempotency, sqliteStore } from 'holdfast/server'

const once = idempotency({ store: await sqliteStore(':memory:') })

export function POST(request) {
  return once(request, 'user-1', () => Response.json({ id: crypto.randomUUID() }, { status: 201 }))
}
