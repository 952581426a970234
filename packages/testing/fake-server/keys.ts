import { isFields, problem, type Reply, type ServerRequest } from './messages.js'
import type { Call } from './rows.js'
import type { State } from './state.js'

const DAY_MS = 24 * 60 * 60 * 1000

/** Runs `write` at most once for the request's idempotency key. A refused write leaves its key unused. */
export function once({ state, request, account }: Call, write: () => Reply): Reply {
  const { idempotency, clock } = state.settings
  if (!idempotency) return write()
  const { keptForMs = DAY_MS, field } = idempotency === true ? {} : idempotency
  const key = keyOf(request, field)
  if (key === undefined) return write()

  if (state.runningKeys.includes(key)) throw problem(409, 'The first request with this key is still running.')
  const id = JSON.stringify([account, key])
  const fingerprint = JSON.stringify([request.method, request.path, request.query, request.body])
  const first = state.keys.get(id)
  if (first && clock.now() < first.expiresAt) {
    if (first.fingerprint !== fingerprint) throw problem(422, 'This idempotency key belongs to another request.')
    return { ...first.reply, headers: { ...first.reply.headers, 'idempotent-replayed': 'true' } }
  }
  const reply = write()
  state.keys.set(id, { fingerprint, reply, expiresAt: clock.now() + keptForMs })
  return reply
}

/** Makes repeats of these requests get 409, until the function that it returns is called. */
export function markRunning({ settings: { idempotency }, runningKeys }: State, requests: ServerRequest[]): () => void {
  const field = typeof idempotency === 'object' ? idempotency.field : undefined
  const keys = requests.map((request) => keyOf(request, field))
  runningKeys.push(...keys)
  return () => {
    for (const key of keys) runningKeys.splice(runningKeys.indexOf(key), 1)
  }
}

function keyOf({ method, headers, body }: ServerRequest, field: string | undefined): unknown {
  const inHeader = headers['idempotency-key']?.replace(/^"(.*)"$/, '$1')
  // A PUT repeats the whole row, and with it the key of the row's create.
  return inHeader ?? (field && method === 'POST' && isFields(body) ? body[field] : undefined)
}
