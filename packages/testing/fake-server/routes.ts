import { answerWrite, formatReply } from './answers.js'
import { readChanges } from './feed.js'
import { markRunning, once } from './keys.js'
import { listRows } from './lists.js'
import { isFields, problem, type Reply, replyOf, type ServerRequest } from './messages.js'
import { type Call, createRow, deleteRow, patchRow, putRow, readRow, runAction } from './rows.js'
import type { State } from './state.js'
import type { Fields } from './table.js'
import { authenticate } from './tokens.js'

export const BATCH_PATH = '/_batch'
export const FEED_SEGMENT = '_changes'

/** Answers a request. It is synchronous, so every request is atomic and their order alone decides the outcome. */
export function serve(state: State, request: ServerRequest): Reply {
  const reply = replyOf(() => {
    const account = authenticate(state, request)
    return request.path === BATCH_PATH ? runBatch(state, request, account) : route(state, request, account)
  })
  return formatReply(reply, state.settings)
}

/** Begins a request that takes time. Its keys are in use until the function that this returns is called. */
export function begin(state: State, request: ServerRequest): () => void {
  const isBatch = request.path === BATCH_PATH && Array.isArray(request.body)
  return markRunning(state, isBatch ? (request.body as unknown[]).filter(isPart).map(readPart) : [request])
}

function route(state: State, request: ServerRequest, account: string | undefined): Reply {
  const [collection, ...rest] = segmentsOf(request.path)
  if (!collection || rest.length > 2) throw problem(404, 'Use /<collection>, /<collection>/<id> or an action on a row.')
  const call: Call = { state, request, collection, account }
  const [id, action] = rest
  const method = request.method === 'HEAD' ? 'GET' : request.method
  const write = (run: () => Reply): Reply => once(call, () => answerWrite(state, run()))

  if (id === undefined) {
    if (method === 'GET') return listRows(call)
    if (method === 'POST') return write(() => createRow(call))
  } else if (action !== undefined) {
    if (method === 'POST') return write(() => runAction(call, id, action))
  } else {
    if (method === 'GET') return id === FEED_SEGMENT && state.settings.changes ? readChanges(call) : readRow(call, id)
    if (method === 'PATCH') return write(() => patchRow(call, id))
    if (method === 'PUT') return write(() => putRow(call, id))
    if (method === 'DELETE') return write(() => deleteRow(call, id))
  }
  throw problem(405, `${request.path} does not take ${method}.`)
}

function segmentsOf(path: string): string[] {
  try {
    return path.split('/').filter(Boolean).map(decodeURIComponent)
  } catch {
    throw problem(400, 'The path has a malformed escape.')
  }
}

/** Takes an array of requests and answers with an array of replies. Each has its own key, and fails alone. */
function runBatch(state: State, { method, body }: ServerRequest, account: string | undefined): Reply {
  const { batch } = state.settings
  if (!batch) throw problem(404, 'This server takes no batches.')
  if (method !== 'POST' || !Array.isArray(body)) throw problem(400, 'POST an array of requests.')
  if (body.length > batch) throw problem(413, `Send at most ${batch} requests in a batch.`)
  return { status: 200, body: body.map((part) => replyOf(() => route(state, readPart(part), account))) }
}

function isPart(part: unknown): part is Fields {
  return isFields(part) && typeof part.method === 'string' && typeof part.path === 'string'
}

function readPart(part: unknown): ServerRequest {
  if (!isPart(part)) throw problem(400, 'Give each request a method and a path.')
  return {
    method: part.method,
    path: part.path,
    query: Object.fromEntries(new URLSearchParams(part.query)),
    headers: Object.fromEntries(new Headers(part.headers)),
    body: part.body,
  }
}
