import type { StandardSchemaV1 } from '@standard-schema/spec'
import { dequal } from 'dequal/lite'
import { type BigInteger, withRounded } from './big-integers.js'
import type { RowSchema } from './definition.js'
import { HoldfastError, messageOf } from './errors.js'
import { fileFieldsIn, withFilesOf, withoutFiles } from './file-values.js'
import { isPlainObject, type Json, type JsonObject, plainJson } from './json.js'
import type { Limits } from './limits.js'

/**
 * Moves a row between the app's form and the JSON in which it is stored, compared and sent. The hidden fields of files
 * are in that JSON, and are kept from the schema and the app.
 */
export class Shape {
  readonly #name: string
  readonly #schema: RowSchema<unknown>
  readonly #limits: Limits

  constructor(name: string, schema: RowSchema<unknown>, limits: Limits) {
    this.#name = name
    this.#schema = schema
    this.#limits = limits
  }

  /** Checks a row from the app. With a synchronous schema, the copy is taken before this returns. */
  async fromApp(value: unknown): Promise<JsonObject> {
    const result = this.#validate(this.#schema.toJson ? this.encode(value) : value)
    const json = this.encode(this.#valueOf(result instanceof Promise ? await result : result))
    if (fileFieldsIn(json).length === 0) return json
    throw new HoldfastError('invalid-data', `${this.#name}: a field's name cannot start with U+FDD0.`)
  }

  /** Checks a row from the server or a migration, whose size is bounded elsewhere. `mayShare` is as in `plainJson`. */
  async fromJson(given: unknown, mayShare?: boolean): Promise<JsonObject> {
    const json = isPlainObject(given) ? withoutFiles(given as JsonObject) : given
    const limits = { writeBytes: Number.POSITIVE_INFINITY }
    const result = await this.#validate(json)
    // A removed field is sent as null, and a server may return that null although the schema refuses it. Try again
    // without those fields.
    const nulls =
      result.issues && isPlainObject(json) ? result.issues.map(fieldPathOf).filter((field) => json[field] === null) : []
    const lenient =
      nulls.length > 0
        ? await this.#validate(
            Object.fromEntries(Object.entries(json as object).filter(([field]) => !nulls.includes(field))),
          )
        : result
    const checked = this.encode(this.#valueOf(lenient.issues ? result : lenient), limits, mayShare)
    return json === given ? checked : withFilesOf(checked, given as JsonObject)
  }

  /** As `fromJson`. A big integer stays a string of its digits if the schema takes that, and is rounded otherwise. */
  async fromServer(json: unknown, bigIntegers: BigInteger[] | undefined): Promise<JsonObject> {
    if (!bigIntegers) return this.fromJson(json, true)
    // Some schemas report one issue at a time, so this repeats until no more integers need rounding.
    const { issues = [] } = await this.#validate(json)
    const rounded = withRounded(json, bigIntegers, issues.map(fieldPathOf))
    return dequal(rounded, json) ? this.fromJson(json, true) : this.fromServer(rounded, bigIntegers)
  }

  /** Checks a stored row with some fields replaced by the app. */
  async edit(data: JsonObject, change: object): Promise<JsonObject> {
    return withFilesOf(await this.fromApp({ ...(this.decode(data) as object), ...change }), data)
  }

  /** Copies an edit, so that the caller may reuse its object while the row is being read. */
  snapshot(change: unknown): object {
    if (typeof change !== 'object' || change === null || Array.isArray(change)) {
      throw new HoldfastError('invalid-data', `${this.#name}: a change must be an object of fields.`)
    }
    return this.#schema.toJson ? { ...change } : { ...change, ...(this.json({ ...change }) as JsonObject) }
  }

  json(value: unknown): Json {
    return plainJson(value, this.#name, this.#limits)
  }

  encode(value: unknown, limits?: Partial<Limits>, mayShare?: boolean): JsonObject {
    const json = this.#blamingData(() => (this.#schema.toJson ? this.#schema.toJson(value) : value))
    if (!isPlainObject(json)) throw new HoldfastError('invalid-data', `${this.#name}: a row must be a plain object.`)
    return plainJson(json, this.#name, limits ? { ...this.#limits, ...limits } : this.#limits, mayShare) as JsonObject
  }

  decode(stored: JsonObject): unknown {
    const data = withoutFiles(stored)
    if (this.#schema.toJson === undefined) return data
    const result = this.#validate(data)
    if (!(result instanceof Promise)) return this.#valueOf(result)
    throw new HoldfastError('invalid-config', `${this.#name}: a schema with toJson must validate synchronously.`)
  }

  /** Whether the schema accepts stored data. An asynchronous schema is assumed to accept it. */
  accepts(data: JsonObject): boolean {
    try {
      const result = this.#validate(withoutFiles(data))
      return result instanceof Promise || !result.issues
    } catch {
      return false
    }
  }

  /** As `accepts`, but it waits for a schema that validates asynchronously. */
  isValid(data: JsonObject): Promise<boolean> {
    return this.fromJson(data).then(
      () => true,
      () => false,
    )
  }

  /** Decodes a copy of the data for one of the app's functions, which may mutate its argument. */
  lend(data: JsonObject | undefined): unknown {
    return data && this.decode(structuredClone(data))
  }

  encodeField(field: string, value: unknown): Json {
    const encoded = this.#schema.fieldToJson ? this.#schema.fieldToJson(field, value) : value
    const json = encoded instanceof Date ? encoded.toJSON() : encoded
    return plainJson(json ?? null, `${this.#name}: where.${field}`, this.#limits)
  }

  decodeField(field: string, json: Json): unknown {
    return this.#schema.fieldFromJson && json !== null ? this.#schema.fieldFromJson(field, json) : json
  }

  #validate(value: unknown): StandardSchemaV1.Result<unknown> | Promise<StandardSchemaV1.Result<unknown>> {
    const result = this.#blamingData(() => this.#schema['~standard'].validate(value))
    return result instanceof Promise ? result.catch((error) => ({ issues: [{ message: messageOf(error) }] })) : result
  }

  #valueOf(result: StandardSchemaV1.Result<unknown>): unknown {
    if (!result.issues) return result.value
    throw new HoldfastError('invalid-data', `${this.#name}: ${result.issues.slice(0, 5).map(describe).join('; ')}`)
  }

  #blamingData<T>(step: () => T): T {
    try {
      return step()
    } catch (cause) {
      throw new HoldfastError('invalid-data', `${this.#name}: ${messageOf(cause)}`, { cause })
    }
  }
}

function fieldPathOf({ path = [] }: StandardSchemaV1.Issue): string {
  return Array.from(path, (step) => String(typeof step === 'object' ? step.key : step)).join('.')
}

function describe(issue: StandardSchemaV1.Issue): string {
  return fieldPathOf(issue) ? `${fieldPathOf(issue)}: ${issue.message}` : issue.message
}
