import type { RowCopy } from '../collection/row-route.js'
import { describeVersions, type VersionStyle, versionStyles } from '../collection/version-styles.js'
import type { TestRow, UpdateStyle } from '../test-rows/test-row.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'
import { tryRepeatedly } from './tries.js'
import type { UpdateFacts } from './updates.js'

export interface VersionFacts {
  /** Present only if a stale update was refused and had no effect, and a current one was applied. */
  checked?: { style: VersionStyle; conflictStatus: number; coversDeletes: boolean }
  findings: Finding[]
}

const isConflict = (status: number): boolean => status === 409 || status === 412

/** Describes the versions that a row has, when no stale write could be sent to test them. */
export function untestedVersions(copy: RowCopy | undefined, advice: string): VersionFacts {
  const text = copy ? `${describeVersions(copy)} ${advice}` : 'No row was read alone.'
  return { findings: [notTested('Versions', text)] }
}

/** Sends a write that was made on an old copy, with each kind of version that the row has. */
export async function checkVersions(testRows: TestRows, { style: update }: UpdateFacts): Promise<VersionFacts> {
  const { row } = await testRows.create()
  const copy = await row.read()
  if (!update) return untestedVersions(copy, 'No update has worked, so no stale one was sent.')

  const sentences = [describeVersions(copy)]
  for (const style of versionStyles(copy)) {
    const old = await row.read()
    const outcome = await sendStaleUpdate(row, old, update, style)
    if (typeof outcome === 'string') {
      sentences.push(outcome)
      continue
    }
    sentences.push(`A stale update with ${style.description} is refused with ${outcome.status}.${outcome.note}`)
    const { coversDeletes, finding } = await sendStaleDelete(row, old, style)
    return {
      checked: { style, conflictStatus: outcome.status, coversDeletes },
      findings: [ok('Versions', sentences.join(' ')), finding],
    }
  }
  return { findings: [warning('Versions', sentences.join(' '))] }
}

/** Returns the status of the refusal, or else a sentence that says why this style protects nothing. */
async function sendStaleUpdate(
  row: TestRow,
  old: RowCopy,
  update: UpdateStyle,
  style: VersionStyle,
): Promise<{ status: number; note: string } | string> {
  const { description, versioning } = style
  const versionOf = ({ row, answer }: RowCopy): unknown => versioning.read(row, answer.headers)
  const current = await row.edit(old, update, style)
  if (!current.isApplied) return `Even a current update with ${description} fails (${current.answer.status}).`
  if (versionOf(current.after) === versionOf(old)) return `The version for ${description} stays the same after an edit.`

  const { last: stale, note } = await tryRepeatedly(
    row,
    () => row.edit(old, update, style),
    ({ answer, isApplied }) => !isApplied && isConflict(answer.status),
  )
  const { status } = stale.answer
  if (stale.isApplied) return `The server ignores ${description}: a stale update was applied (${status}).${note}`
  if (!isConflict(status)) return `A stale update with ${description} gets ${status}, and not 409 or 412.${note}`

  // This shows that the refusal was about the version, and not about editing a second time.
  const again = await row.edit(stale.after, update, style)
  return again.isApplied
    ? { status, note }
    : `A second current update with ${description} fails (${again.answer.status}).`
}

async function sendStaleDelete(
  row: TestRow,
  old: RowCopy,
  style: VersionStyle,
): Promise<{ coversDeletes: boolean; finding: Finding }> {
  const { last: stale, note } = await tryRepeatedly(
    row,
    () => row.delete(old, style),
    ({ answer, isGone }) => !isGone && !answer.ok,
  )
  if (stale.isGone || stale.answer.ok) {
    const text = `A stale delete is accepted (${stale.answer.status}), so it can remove an edit that the user has not seen.`
    return { coversDeletes: false, finding: warning('Versions', text + note) }
  }
  const current = await row.delete(await row.read(), style)
  const finding = current.isGone
    ? ok('Versions', `A stale delete is refused with ${stale.answer.status}.${note}`)
    : warning('Versions', `Even a current delete with ${style.description} fails (${current.answer.status}).`)
  return { coversDeletes: current.isGone, finding }
}
