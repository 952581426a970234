import { randomUUID } from 'node:crypto'
import { CommandError } from '../../command-error.js'
import { literal } from '../../source-text.js'
import { readRow, rowIn } from '../collection/row-route.js'
import type { Answer } from '../http/answer.js'
import { AccessRefused, type Api } from '../http/api.js'
import { describeAnswer } from '../http/server-messages.js'
import type { JsonObject } from '../json.js'
import { type Sample, withRoot } from '../options/sample.js'
import { type CreateAttempt, possibleIds } from './create-attempt.js'
import { holdsMark, newMark, TestRow } from './test-row.js'

interface CreateResult {
  answer: Answer
  /** Absent if the create was refused, or its answer leads to no row with the mark. */
  row: TestRow | undefined
}

/** Makes test rows, and keeps track of every row that may exist because of the probe. */
export class TestRows {
  readonly api: Api
  readonly sample: Sample
  idField: string | undefined
  /** The rows with a mark that have not been removed, by id. */
  readonly rows = new Map<string, TestRow>()
  /** The creates that were sent, and whose rows have not been found. */
  readonly attempts = new Set<CreateAttempt>()
  readonly removed: TestRow[] = []
  /** The ids that were listed before the first write. */
  readonly existingIds = new Set<string>()
  /**
   * A mark does not prove that a row is new, because a create may overwrite a row that shares another field with the
   * sample. Until that is ruled out, no row is changed or deleted.
   */
  createEffect: 'unknown' | 'adds' | 'overwrites' = 'unknown'

  constructor(api: Api, sample: Sample, idField: string | undefined) {
    this.api = api
    this.sample = sample
    this.idField = idField
  }

  /** Sends one create. The attempt is recorded first, so that its row can be looked for if no answer comes. */
  async post(
    mark: string,
    { key = randomUUID(), clientId }: { key?: string; clientId?: string } = {},
  ): Promise<CreateResult> {
    const { api, sample } = this
    const fields: JsonObject = { ...sample.fields, [sample.textField]: `${mark}-${sample.fields[sample.textField]}` }
    if (clientId !== undefined && this.idField !== undefined) fields[this.idField] = clientId
    const attempt: CreateAttempt = { mark, knownId: clientId }
    this.attempts.add(attempt)
    const headers = { [api.options.keyHeader]: key }
    const answer = await api
      .send({ method: 'POST', path: api.options.path, headers, body: withRoot(sample, fields) })
      .catch((error: CommandError) => {
        if (error instanceof AccessRefused || error.code === 'interrupted') this.attempts.delete(attempt)
        throw error
      })
    attempt.answer = answer
    const isRefused = answer.status >= 400 && answer.status < 500
    const row = isRefused ? undefined : await this.locate(attempt)
    // Many servers answer an id that they cannot store with a 500. The read has shown that no row has this id.
    if (isRefused || (answer.status >= 500 && clientId !== undefined)) this.attempts.delete(attempt)
    return { answer, row }
  }

  /** Makes a row, and throws an error that says why if that fails. */
  async create(): Promise<CreateResult & { row: TestRow }> {
    const { answer, row } = await this.post(newMark())
    if (row && this.existingIds.has(String(row.id))) throw this.overwriteError()
    if (row && answer.status < 400) return { answer, row }
    if (answer.ok) {
      const problem = `The answer to a create does not lead to a row with the probe's mark in ${literal(this.sample.textField)}.`
      const causes =
        'The server may have answered with a row that exists, may not name the new row, or may drop that field.'
      throw new CommandError('invalid-response', `${problem} ${causes} Try another --body or --text-field.`)
    }
    const isAboutAccess = answer.status === 403 || answer.status === 419
    const status = isAboutAccess ? answer.status : describeAnswer(this.api, answer, this.sample.fields)
    const advice = isAboutAccess ? this.api.credentialsAdvice() : 'Check that --body is a valid new row for this URL.'
    const message = `A create was answered with ${status}.${this.api.csrfAdvice(answer)} ${advice}`
    throw new CommandError('request-failed', message)
  }

  /** Records that a create overwrites rows, so that nothing is deleted, and returns the error to throw. */
  overwriteError(): CommandError {
    this.createEffect = 'overwrites'
    const problem = 'A create has overwritten a row in place of adding one, so the probe has stopped.'
    return new CommandError('invalid-response', `${problem} The server finds that row by another field of --body.`)
  }

  /** Looks for an attempt's row under the ids that its answer has named. */
  async locate(attempt: CreateAttempt): Promise<TestRow | undefined> {
    for (const id of possibleIds(this.api, attempt, this.idField)) {
      const copy = rowIn(this.api, await readRow(this.api, id))
      if (!copy || !holdsMark(this.sample, copy.row, attempt.mark)) continue
      this.attempts.delete(attempt)
      const row = new TestRow(this.api, this.sample, id, attempt.mark)
      this.rows.set(String(id), row)
      return row
    }
    return undefined
  }

  /** Throws if the row stays, so that the probe makes no further rows that it could not remove. */
  async remove(row: TestRow): Promise<void> {
    if (this.createEffect !== 'adds' || this.existingIds.has(String(row.id))) {
      throw new CommandError('invalid-response', 'It may have existed before, so check it before you delete it.')
    }
    const refusal = await row.remove()
    if (refusal) {
      const problem = `A test row is still there after a DELETE, which got ${refusal.status}.`
      throw new CommandError('request-failed', problem + this.api.csrfAdvice(refusal))
    }
    this.rows.delete(String(row.id))
    this.removed.push(row)
  }

  /** Runs a check, and then removes the rows that it has made. The next check may need the same unique values. */
  async runAndRemoveRows<Result>(check: () => Promise<Result>): Promise<Result> {
    const result = await check()
    for (const row of [...this.rows.values()]) await this.remove(row)
    return result
  }
}
