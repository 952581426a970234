import { randomUUID } from 'node:crypto'
import { literal } from '../../source-text.js'
import type { ReadPages } from '../test-rows/clean-up.js'
import { holdsMark, newMark, type TestRow } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'
import type { UpdateFacts } from './updates.js'

/** Whether a create can safely be sent twice. */
export interface RepeatFacts {
  isSafe: boolean
  finding: Finding
}

export interface KeyFacts extends RepeatFacts {
  /** The server recognises a repeated update too. A client with the `idempotency` option relies on that. */
  coversUpdates: boolean
}

const isSameRow = (a: TestRow | undefined, b: TestRow): boolean => a !== undefined && String(a.id) === String(b.id)

/** Sends the same create twice with one key, and then with another. */
export async function checkKeys(testRows: TestRows, update: UpdateFacts): Promise<KeyFacts> {
  const header = testRows.api.options.keyHeader
  const unsafe = (finding: Finding): KeyFacts => ({ isSafe: false, coversUpdates: false, finding })
  const [mark, key] = [newMark(), randomUUID()]
  const first = await testRows.post(mark, { key })
  if (!first.row) return unsafe(notTested('Keys', `The create for this check failed (${first.answer.status}).`))

  const repeat = await testRows.post(mark, { key })
  if (!repeat.answer.ok || !isSameRow(repeat.row, first.row)) {
    const effect =
      repeat.row && repeat.answer.ok ? 'made a second row' : `got ${repeat.answer.status} instead of the first row`
    return unsafe(warning('Keys', `A create that was repeated with the same ${header} ${effect}.`))
  }
  // A server that merges rows with equal content would pass the step above without looking at the key.
  const other = await testRows.post(mark)
  if (isSameRow(other.row, first.row)) {
    return unsafe(notTested('Keys', 'An equal create gets the same row with any key, so the key may not be the cause.'))
  }
  const text = `A create that was repeated with the same ${header} got the same row.`
  const coversUpdates = await isUpdateReplayed(first.row, update)
  const finding = coversUpdates
    ? ok('Keys', `${text} A repeated update was answered, and not applied again.`)
    : warning('Keys', `${text} The server did not seem to recognise a repeated update by its key.`)
  return { isSafe: true, coversUpdates, finding }
}

/** Repeats an update after a later one. A server that knows the key answers 2xx, and keeps the later edit. */
async function isUpdateReplayed(row: TestRow, { style, requiredVersion }: UpdateFacts): Promise<boolean> {
  if (!style) return false
  const [base, key] = [await row.read(), randomUUID()]
  const first = await row.edit(base, style, requiredVersion, key)
  const later = await row.edit(first.after, style, requiredVersion)
  const repeat = await row.edit(base, style, requiredVersion, key)
  return first.isApplied && later.isApplied && repeat.answer.ok && !repeat.isApplied
}

/** Sends a create with an id of its own, and then sends it again. */
export async function checkClientIds(testRows: TestRows, readPages: ReadPages): Promise<RepeatFacts> {
  const { idField, sample } = testRows
  const unsafe = (finding: Finding): RepeatFacts => ({ isSafe: false, finding })
  if (idField === undefined) return unsafe(notTested('Client ids', 'The id field is not known.'))

  // A database may cast "3f2a…" to the integer 3, which is the id of a row that exists. So it starts with a letter.
  const clientId = `a${randomUUID().slice(1)}`
  const mark = newMark()
  const subject = `A create with a UUID in ${literal(idField)}`
  const first = await testRows.post(mark, { clientId })
  if (!first.answer.ok) return unsafe(warning('Client ids', `${subject} gets ${first.answer.status}.`))
  if (!first.row) return unsafe(notTested('Client ids', `${subject} made no row that could be found.`))
  if (first.row.id !== clientId) return unsafe(warning('Client ids', `${subject} gets another id from the server.`))

  const repeat = await testRows.post(mark, { clientId })
  const listed = (await readPages()).rows.filter((row) => holdsMark(sample, row, mark))
  if (listed.length > 1 || (repeat.row && !isSameRow(repeat.row, first.row))) {
    return unsafe(warning('Client ids', `${subject} keeps that id, but a repeat of it made a second row.`))
  }
  if (repeat.answer.ok && listed.length === 0) {
    return unsafe(notTested('Client ids', `${subject} keeps that id, but the list did not show what a repeat did.`))
  }
  const text = `${subject} keeps that id. A repeat got ${repeat.answer.status}, and made no second row.`
  return { isSafe: true, finding: ok('Client ids', text) }
}
