import { CommandError } from '../../command-error.js'
import { accessor } from '../../source-text.js'
import { idFieldsOf, type RowCopy, rowIn } from '../collection/row-route.js'
import type { JsonObject, JsonPath } from '../json.js'
import { idInLocation } from '../test-rows/create-attempt.js'
import { refuseNaturalKeys } from '../test-rows/natural-keys.js'
import { newMark } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, ok, warning } from './finding.js'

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
  // Some rows are given twice, which must not look like a value that repeats.
  const byId = new Map(existing.map((row) => [String(row[testRows.idField ?? 'id']), row]))
  refuseNaturalKeys(testRows.sample, [...byId.values()])
  for (const id of byId.keys()) testRows.existingIds.add(id)

  const { answer, row } = await testRows.create()
  const second = await testRows.post(newMark())
  if (second.row && String(second.row.id) === String(row.id)) throw testRows.overwriteError()
  const copy = await row.find()
  if (!copy) {
    // The server has deleted the first row to make room for the second, as SQL's REPLACE does.
    testRows.rows.delete(String(row.id))
    throw testRows.overwriteError()
  }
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
