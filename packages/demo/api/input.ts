import { codec, Schema } from 'holdfast/schema'
import { problem } from 'holdfast/server'
import type { Context } from 'hono'
import { HTTPException } from 'hono/http-exception'
import { AccountName } from '../model.js'

/** A place in a list or a feed. The bound keeps it within an INTEGER column. */
export const Cursor = Schema.NumberFromString.pipe(Schema.int(), Schema.between(0, 2 ** 31 - 1))

/** A larger page than the API serves is cut down, not refused. */
export const Limit = Schema.optionalWith(Schema.NumberFromString.pipe(Schema.int(), Schema.clamp(1, 200)), {
  default: () => 50,
})

export const FeedQuery = Schema.Struct({ cursor: Schema.optional(Cursor), limit: Limit })

export const AccountParam = Schema.Struct({ account: AccountName })

/** A route parameter that matches only what could be an id. */
export const ID = ':id{[0-9a-f-]{36}}'

/** Ends the request with this response. Thrown inside a transaction, it rolls back. */
export function refuse(response: Response): never {
  throw new HTTPException(response.status as HTTPException['status'], { res: response })
}

export async function readBody<T, Encoded>(c: Context, schema: Schema.Schema<T, Encoded>): Promise<T> {
  const body = await c.req.json().catch(() => refuse(problem(400, 'invalid-json', 'Send a JSON body.')))
  return decode(schema, body, 422)
}

export async function readForm<T, Encoded>(c: Context, schema: Schema.Schema<T, Encoded>): Promise<T> {
  const form = await c.req.formData().catch(() => refuse(problem(400, 'invalid-form', 'Send a multipart form.')))
  return decode(schema, Object.fromEntries(form), 422)
}

/** Reads the query and the route's parameters. */
export function readUrl<T, Encoded>(c: Context, schema: Schema.Schema<T, Encoded>): Promise<T> {
  return decode(schema, { ...c.req.query(), ...c.req.param() }, 400)
}

/** A cursor beyond the end of a feed comes from a database that has since been replaced. */
export function requireKnownCursor(cursor: number, last: number): void {
  if (cursor > last) refuse(problem(410, 'cursor-expired', 'Start again without a cursor.'))
}

async function decode<T, Encoded>(schema: Schema.Schema<T, Encoded>, input: unknown, status: number): Promise<T> {
  const result = await codec(schema)['~standard'].validate(input)
  if (!result.issues) return result.value
  const reasons = result.issues.map(({ path, message }) => (path?.length ? `${path.join('.')}: ${message}` : message))
  return refuse(problem(status, 'invalid-input', reasons.join('; ')))
}
