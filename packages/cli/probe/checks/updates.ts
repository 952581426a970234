import { isDeepStrictEqual } from 'node:util'
import type { RowCopy } from '../collection/row-route.js'
import { type VersionStyle, versionStyles } from '../collection/version-styles.js'
import { listOf } from '../format.js'
import { describeAnswer } from '../http/server-messages.js'
import type { JsonObject } from '../json.js'
import type { Sample } from '../options/sample.js'
import type { TestRow, UpdateStyle } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'
import { tryRepeatedly } from './tries.js'

interface NamedUpdateStyle extends UpdateStyle {
  name: string
  /** The value of the `update` option. */
  option: 'PATCH' | 'MERGE-PATCH' | 'PUT'
}

const STYLES: NamedUpdateStyle[] = [
  { name: 'PATCH', option: 'PATCH', method: 'PATCH', isWhole: false },
  {
    name: 'PATCH as merge-patch+json',
    option: 'MERGE-PATCH',
    method: 'PATCH',
    isWhole: false,
    headers: { 'Content-Type': 'application/merge-patch+json' },
  },
  { name: 'PUT', option: 'PUT', method: 'PUT', isWhole: true },
  { name: 'PATCH with the whole row', option: 'PUT', method: 'PATCH', isWhole: true },
]

/** After these statuses, the same request with a version would be refused too. */
const UNSUPPORTED = [404, 405, 415, 501]

export interface UpdateFacts {
  /** Absent if no update has worked. */
  style?: NamedUpdateStyle
  /** Present if the server refuses an update that has no version. */
  requiredVersion?: VersionStyle
  /** The styles that got a 2xx, although the next read did not show the edit. */
  ignored: string[]
  finding: Finding
}

/** Finds the first kind of update that changes one field and keeps the others. */
export async function checkUpdates(testRows: TestRows): Promise<UpdateFacts> {
  const sentences: string[] = []
  const ignored: string[] = []
  let { row } = await testRows.create()
  let patchStatus: number | undefined

  for (const style of STYLES) {
    if (style.option === 'MERGE-PATCH' && patchStatus !== 415) continue
    const { last, note } = await tryRepeatedly(
      row,
      () => editAndCompare(row, style, testRows.sample),
      ({ answer, isApplied, lost }) => answer.ok && isApplied && lost.length === 0,
    )
    const { answer, isApplied, requiredVersion, otherFields, lost } = last
    patchStatus ??= answer.status

    if (!answer.ok) {
      const refusal = describeAnswer(testRows.api, answer, testRows.sample.fields)
      sentences.push(`${style.name} is refused with ${refusal}.${note}${testRows.api.csrfAdvice(answer)}`)
    } else if (!isApplied) {
      ignored.push(style.name)
      sentences.push(`${style.name} answers ${answer.status}, but the next read does not show the change.${note}`)
    } else if (lost.length > 0) {
      sentences.push(`${style.name} replaces the row: it has lost ${listOf(lost)}.${note}`)
      await testRows.remove(row)
      row = (await testRows.create()).row
    } else if (otherFields.length === 0 && !style.isWhole) {
      const advice = 'To see whether it keeps the other fields, give --body a second field that is not empty.'
      const finding = notTested('Update', [...sentences, `${style.name} changes a field. ${advice}`].join(' '))
      return { style, requiredVersion, ignored, finding }
    } else {
      const effect = style.isWhole ? 'works' : `merges: it has kept ${listOf(otherFields)}`
      sentences.push(`${style.name} ${effect}.${note}`)
      return {
        style,
        requiredVersion,
        ignored,
        finding: (ignored.length ? warning : ok)('Update', sentences.join(' ')),
      }
    }
  }
  return { ignored, finding: warning('Update', `${sentences.join(' ')} Do not update rows until one of these works.`) }
}

type EditResult = Awaited<ReturnType<TestRow['edit']>> & { requiredVersion?: VersionStyle }

/** Edits the text field, and finds which of the other fields the row has lost by that. */
async function editAndCompare(
  row: TestRow,
  style: UpdateStyle,
  sample: Sample,
): Promise<EditResult & { otherFields: string[]; lost: string[] }> {
  const before = await row.read()
  const result = await editWithVersionIfNeeded(row, before, style)
  const otherFields = otherFieldsOf(sample, before.row)
  const lost = otherFields.filter((field) => !isDeepStrictEqual(before.row[field], result.after.row[field]))
  return { ...result, otherFields, lost }
}

/** Sends an update without a version. If that is refused, it tries each kind of version that the row has. */
async function editWithVersionIfNeeded(row: TestRow, base: RowCopy, style: UpdateStyle): Promise<EditResult> {
  const plain = await row.edit(base, style)
  if (plain.answer.ok || UNSUPPORTED.includes(plain.answer.status)) return plain
  for (const requiredVersion of versionStyles(plain.after)) {
    const conditional = await row.edit(await row.read(), style, requiredVersion)
    if (conditional.answer.ok) return { ...conditional, requiredVersion }
  }
  return plain
}

/** The sample's other fields that the server has stored. Empty ones are left out, since losing one would not show. */
function otherFieldsOf({ fields, textField }: Sample, row: JsonObject): string[] {
  const isFilled = (value: unknown): boolean => Boolean(value) && !['[]', '{}'].includes(JSON.stringify(value))
  const isStored = (name: string): boolean => isFilled(row[name]) && String(row[name]) === String(fields[name])
  return Object.keys(fields).filter((name) => name !== textField && isStored(name))
}
