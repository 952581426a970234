import { randomUUID } from 'node:crypto'
import { literal } from '../../source-text.js'
import type { ReadPages } from '../test-rows/clean-up.js'
import { holdsMark, newMark, type TestRow } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'
import { tryRepeatedly } from './tries.js'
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

/** Sends the same create several times with one key, and then with another. */
export async function checkKeys(testRows: TestRows, update: UpdateFacts): Promise<KeyFacts> {
  const header = testRows.api.options.keyHeader
  const unsafe = (finding: Finding): KeyFacts => ({ isSafe: false, coversUpdates: false, finding })
  const [mark, key] = [newMark(), randomUUID()]
  const first = await testRows.post(mark, { key })
  if (!first.row) return unsafe(notTested('Keys', `The create for this check failed (${first.answer.status}).`))

  const { row } = first
  const isReplay = (repeat: typeof first): boolean => repeat.answer.ok && isSameRow(repeat.row, row)
  const { last: repeat, note } = await tryRepeatedly(row, () => testRows.post(mark, { key }), isReplay)
  if (!isReplay(repeat)) {
    const effect =
      repeat.row && repeat.answer.ok ? 'made a second row' : `got ${repeat.answer.status} instead of the first row`
    return unsafe(warning('Keys', `A create that was repeated with the same ${header} ${effect}.${note}`))
  }
  // A server that merges rows with equal content would pass the step above without looking at the key.
  const other = await testRows.post(mark)
  if (isSameRow(other.row, row)) {
    return unsafe(notTested('Keys', 'An equal create gets the same row with any key, so the key may not be the cause.'))
  }
  const text = `A create that was repeated with the same ${header} got the same row.${note}`
  const { coversUpdates, note: updateNote } = await repeatUpdate(row, update)
  const finding = coversUpdates
    ? ok('Keys', `${text} A repeated update was answered, and not applied again.${updateNote}`)
    : warning('Keys', `${text} The server did not seem to recognise a repeated update by its key.${updateNote}`)
  return { isSafe: true, coversUpdates, finding }
}

/** Repeats an update after a later one. A server that knows the key answers 2xx, and keeps the later edit. */
async function repeatUpdate(
  row: TestRow,
  { style, requiredVersion }: UpdateFacts,
): Promise<{ coversUpdates: boolean; note: string }> {
  if (!style) return { coversUpdates: false, note: '' }
  const [base, key] = [await row.read(), randomUUID()]
  const first = await row.edit(base, style, requiredVersion, key)
  const later = await row.edit(first.after, style, requiredVersion)
  if (!first.isApplied || !later.isApplied) return { coversUpdates: false, note: '' }
  const isReplayed = async (): Promise<boolean> => {
    const repeat = await row.edit(base, style, requiredVersion, key)
    return repeat.answer.ok && !repeat.isApplied
  }
  const { last, note } = await tryRepeatedly(row, isReplayed, Boolean)
  return { coversUpdates: last, note }
}

/** Sends a create with an id of its own, and then repeats it several times. */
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

  const { row } = first
  async function sendAgain(): Promise<Finding> {
    const repeat = await testRows.post(mark, { clientId })
    const listed = (await readPages()).rows.filter((each) => holdsMark(sample, each, mark))
    if (listed.length > 1 || (repeat.row && !isSameRow(repeat.row, row))) {
      return warning('Client ids', `${subject} keeps that id, but a repeat of it made a second row.`)
    }
    if (repeat.answer.ok && listed.length === 0) {
      return notTested('Client ids', `${subject} keeps that id, but the list did not show what a repeat did.`)
    }
    return ok('Client ids', `${subject} keeps that id. A repeat got ${repeat.answer.status}, and made no second row.`)
  }
  const { last, note } = await tryRepeatedly(row, sendAgain, ({ status }) => status === 'ok')
  return { isSafe: last.status === 'ok', finding: { ...last, text: last.text + note } }
}
