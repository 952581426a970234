import { randomBytes, randomUUID } from 'node:crypto'
import type { RemoteRequest } from 'holdfast'
import { CommandError } from '../../command-error.js'
import { type RowCopy, type RowId, readRow, rowIn, rowPath } from '../collection/row-route.js'
import { type VersionStyle, versionStyles } from '../collection/version-styles.js'
import type { Answer } from '../http/answer.js'
import type { Api } from '../http/api.js'
import type { JsonObject } from '../json.js'
import { type Sample, withRoot } from '../options/sample.js'

const DELETED_FLAG = /^_?(is_?)?(deleted|archived|trashed)(_?at)?$/i

/** How an update is sent. */
export interface UpdateStyle {
  method: 'PATCH' | 'PUT'
  /** The body has the server's whole copy, and not only the changed field. */
  isWhole: boolean
  headers?: Record<string, string>
}

/**
 * A mark is random text that the probe puts into each of its rows, so that it can tell them from the user's rows.
 * It has no spaces, so it also fits a slug or an email address.
 */
export const newMark = (): string => `probe-${randomBytes(4).toString('hex')}`

export function holdsMark({ textField }: Sample, row: JsonObject, mark: string): boolean {
  return String(row[textField]).toLowerCase().includes(mark)
}

/** A row with one of the probe's marks. Every update and delete that the probe sends goes through this class. */
export class TestRow {
  readonly id: RowId
  readonly mark: string
  /**
   * Set once the row is deleted: the status of the next read and, for a soft delete, the field that the server
   * has set.
   */
  gone: { status: number; flag: string | undefined } | undefined
  readonly #api: Api
  readonly #sample: Sample
  #mayBeBlank = false

  constructor(api: Api, sample: Sample, id: RowId, mark: string) {
    this.#api = api
    this.#sample = sample
    this.id = id
    this.mark = mark
  }

  /** Returns undefined if the row is gone. A server may give its id to a new row, which then lacks the mark. */
  async find(): Promise<RowCopy | undefined> {
    const answer = await readRow(this.#api, this.id)
    if (answer.status === 404 || answer.status === 410) return undefined
    const copy = rowIn(this.#api, answer)
    if (!copy) throw new CommandError('request-failed', `The read of a test row was answered with ${answer.status}.`)
    if (!this.#isThisRow(copy.row)) {
      throw new CommandError('invalid-response', "A test row has lost its mark, so it may now be someone else's.")
    }
    return copy
  }

  async read(): Promise<RowCopy> {
    const copy = await this.find()
    if (!copy)
      throw new CommandError('invalid-response', 'A test row has disappeared. Probe again when nothing else writes.')
    return copy
  }

  /** Edits the text of `base`, and says whether the next read shows the edit. The same `key` makes the same request. */
  async edit(
    base: RowCopy,
    style: UpdateStyle,
    version?: VersionStyle,
    key: string = randomUUID(),
  ): Promise<{ answer: Answer; after: RowCopy; isApplied: boolean }> {
    const mark = `${this.mark}-${key.slice(0, 6)}`
    const answer = await this.#update(
      base,
      `${mark}${this.#sample.fields[this.#sample.textField]}`,
      style,
      version,
      key,
    )
    const after = await this.read()
    return { answer, after, isApplied: holdsMark(this.#sample, after.row, mark) }
  }

  /** Empties the text, which most servers refuse. */
  blank(base: RowCopy, style: UpdateStyle, version?: VersionStyle): Promise<Answer> {
    this.#mayBeBlank = true
    return this.#update(base, '', style, version)
  }

  /** Sends one DELETE, and says whether the row is gone after it. */
  async delete(base: RowCopy, version?: VersionStyle): Promise<{ answer: Answer; isGone: boolean }> {
    const answer = await this.#send(withVersion({ method: 'DELETE', path: rowPath(this.#api, this.id) }, base, version))
    const read = await readRow(this.#api, this.id)
    const row = rowIn(this.#api, read)?.row
    const flag = row && Object.keys(row).find((key) => DELETED_FLAG.test(key) && row[key] && !base.row[key])
    const isUnreadable = read.status < 500 && !(row && this.#isThisRow(row))
    const isGone = read.status === 404 || read.status === 410 || flag !== undefined || (answer.ok && isUnreadable)
    if (isGone) this.gone = { status: read.status, flag }
    return { answer, isGone }
  }

  /** Deletes the row in any way that the server accepts. If none works, it returns the last answer. */
  async remove(): Promise<Answer | undefined> {
    const copy = !this.gone && (await this.find())
    if (!copy) return undefined
    let last: Answer | undefined
    // A server that accepts the same client id twice has two rows with that id, so the plain DELETE is tried twice.
    for (const version of [undefined, ...versionStyles(copy), undefined]) {
      const { answer, isGone } = await this.delete(copy, version)
      if (isGone) return undefined
      last = answer
    }
    return last
  }

  #isThisRow(row: JsonObject): boolean {
    return holdsMark(this.#sample, row, this.mark) || (this.#mayBeBlank && !row[this.#sample.textField])
  }

  #update(base: RowCopy, text: string, style: UpdateStyle, version?: VersionStyle, key?: string): Promise<Answer> {
    const { method, headers, isWhole } = style
    const body = { ...(isWhole && base.row), [this.#sample.textField]: text }
    const request = withVersion({ method, path: rowPath(this.#api, this.id), headers, body }, base, version)
    return this.#send({ ...request, body: withRoot(this.#sample, request.body) }, key)
  }

  /** A server may require a key on every write. */
  #send(request: RemoteRequest, key: string = randomUUID()): Promise<Answer> {
    return this.#api.send({ ...request, headers: { ...request.headers, [this.#api.options.keyHeader]: key } })
  }
}

function withVersion(request: RemoteRequest, { row, answer }: RowCopy, style?: VersionStyle): RemoteRequest {
  try {
    return style ? style.versioning.apply(request, style.versioning.read(row, answer.headers)) : request
  } catch {
    throw new CommandError('invalid-response', 'A test row has a version in some answers, and none in others.')
  }
}
