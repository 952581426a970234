import { isDeepStrictEqual } from 'node:util'
import { type VersionStyle, versionStyles } from '../collection/version-styles.js'
import { listOf } from '../format.js'
import { describeAnswer } from '../http/server-messages.js'
import type { JsonObject } from '../json.js'
import type { Sample } from '../options/sample.js'
import type { TestRow, UpdateStyle } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'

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
    const before = await row.read()
    const { answer, after, isApplied, requiredVersion } = await editWithVersionIfNeeded(row, style)
    patchStatus ??= answer.status
    const otherFields = otherFieldsOf(testRows.sample, before.row)
    const lost = otherFields.filter((field) => !isDeepStrictEqual(before.row[field], after.row[field]))

    if (!answer.ok) {
      sentences.push(`${style.name} is refused with ${describeAnswer(testRows.api, answer, testRows.sample.fields)}.`)
    } else if (!isApplied) {
      ignored.push(style.name)
      sentences.push(`${style.name} answers ${answer.status}, but the next read does not show the change.`)
    } else if (lost.length > 0) {
      sentences.push(`${style.name} replaces the row: it has lost ${listOf(lost)}.`)
      await testRows.remove(row)
      row = (await testRows.create()).row
    } else if (otherFields.length === 0 && !style.isWhole) {
      const advice = 'To see whether it keeps the other fields, give --body a second field that is not empty.'
      const finding = notTested('Update', [...sentences, `${style.name} changes a field. ${advice}`].join(' '))
      return { style, requiredVersion, ignored, finding }
    } else {
      sentences.push(
        style.isWhole ? `${style.name} works.` : `${style.name} merges: it has kept ${listOf(otherFields)}.`,
      )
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

/** Sends an update without a version. If that is refused, it tries each kind of version that the row has. */
async function editWithVersionIfNeeded(
  row: TestRow,
  style: UpdateStyle,
): Promise<Awaited<ReturnType<TestRow['edit']>> & { requiredVersion?: VersionStyle }> {
  const plain = await row.edit(await row.read(), style)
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
