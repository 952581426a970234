import { CommandError } from '../../command-error.js'
import { accessor, literal } from '../../source-text.js'
import { idFieldsOf, type RowCopy, rowIn } from '../collection/row-route.js'
import type { JsonObject, JsonPath } from '../json.js'
import { idInLocation } from '../test-rows/create-attempt.js'
import { newMark } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, ok, warning } from './finding.js'

/** The fields by which a server may look for a row to overwrite. */
const NATURAL_KEY = /email|slug|user_?name|login|sku|code|key|external|reference|phone|name|title/i

export interface CreateFacts {
  copy: RowCopy
  idField: string | undefined
  /** Where the row is in the answer to a create, if it is there. */
  envelope: JsonPath | undefined
  /** Only the Location header names the new row. */
  needsLocation: boolean
  finding: Finding
}

/**
 * Makes two rows with different marks. If the second does not overwrite the first, then the first has overwritten
 * nothing either, and every row with a mark is the probe's own.
 */
export async function makeFirstRows(testRows: TestRows, existing: JsonObject[]): Promise<CreateFacts> {
  const { api } = testRows
  refuseKnownValues(testRows, existing)
  for (const row of existing) testRows.existingIds.add(String(row[testRows.idField ?? 'id']))

  const { answer, row } = await testRows.create()
  const second = await testRows.post(newMark())
  if (second.row && String(second.row.id) === String(row.id)) throw testRows.overwriteError()
  const copy = await row.read()
  // A refusal because of a unique field is fine: it also shows that a create does not overwrite.
  if (!second.answer.ok && ![400, 409, 422].includes(second.answer.status)) {
    const advice = 'If a field of --body must be unique, name it with --text-field.'
    throw new CommandError('request-failed', `A second create was answered with ${second.answer.status}. ${advice}`)
  }
  testRows.createEffect = 'adds'

  const idField = testRows.idField ?? idFieldsOf(api, copy.row).find((key) => String(copy.row[key]) === String(row.id))
  const answered = rowIn(api, answer)
  const isInBody = String(answered?.row[idField ?? 'id'] ?? answer.body) === String(row.id)
  const needsLocation = !isInBody && answer.status === 201 && idInLocation(answer) === String(row.id)
  const place = needsLocation ? 'the Location header' : accessor('body', answered?.envelope ?? [])
  const finding =
    answer.ok && (isInBody || needsLocation)
      ? ok('Create', `POST answers ${answer.status}, with the new id in ${place}. The row could be read at once.`)
      : warning(
          'Create',
          `POST answers ${answer.status}, without the new id in the row's id field or a 201's Location.`,
        )
  return { copy, idField, envelope: isInBody ? answered?.envelope : undefined, needsLocation, finding }
}

/**
 * Stops before the first create if a listed row shares a natural key with `--body`, since a server may overwrite
 * it.
 */
function refuseKnownValues({ sample: { fields, textField } }: TestRows, existing: JsonObject[]): void {
  const isTaken = (name: string, value: unknown): boolean =>
    existing.some((row) => String(row[name]).toLowerCase() === String(value).toLowerCase())
  const [name] =
    Object.entries(fields).find(
      ([name, value]) => name !== textField && NATURAL_KEY.test(name) && value && isTaken(name, value),
    ) ?? []
  if (name === undefined) return
  const problem = `A row that exists has the same ${literal(name)} as --body, and some servers would overwrite that row.`
  throw new CommandError('invalid-input', `${problem} Use a value that no row has.`)
}
