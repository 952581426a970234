import { CommandError } from '../../command-error.js'
import { literal } from '../../source-text.js'
import { printNotice } from '../../terminal.js'
import { idFieldsOf, type RowId, readRow, rowPath } from '../collection/row-route.js'
import type { JsonObject } from '../json.js'
import { holdsMark, type TestRow } from './test-row.js'
import type { TestRows } from './test-rows.js'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Under npx, one Ctrl-C can arrive twice: from the terminal, and again from npm. */
const SAME_KEYPRESS_MS = 1000

const NOT_COMPARED = 'The list could not be read again, so check that the rows that it had are still there.'

export type ReadPages = () => Promise<{ rows: JsonObject[]; reachedEnd: boolean }>

/**
 * Runs the checks that write, and removes their rows however they end. It throws `rows-left` if any may remain,
 * and otherwise `rows-lost` if a row that was listed before has vanished.
 * If the answer to a create has not named its row, that row is looked for in the list, which `readPages` reads.
 */
export async function withCleanUp<Result>(
  testRows: TestRows,
  readPages: ReadPages,
  checks: () => Promise<Result>,
): Promise<Result> {
  const { api } = testRows
  let signalledAt: number | undefined
  let isCleaning = false

  function onSignal(): void {
    if (signalledAt === undefined) {
      signalledAt = performance.now()
      if (!isCleaning) api.interrupt()
      printNotice('Stopping, and removing the test rows. Press Ctrl-C again to quit at once.')
    } else if (performance.now() - signalledAt > SAME_KEYPRESS_MS) {
      printNotice(api.redactor.hide(`holdfast: rows-left: The probe was stopped.\n${describeLeftovers(testRows)}`))
      process.exit(1)
    }
  }
  // A closed terminal or pipe must not end the process before the rows are removed.
  const ignore = (): void => {}
  process.stderr.on('error', ignore)
  for (const signal of SIGNALS) process.on(signal, onSignal)

  try {
    const [outcome] = await Promise.allSettled([checks()])
    isCleaning = true
    api.resume()
    const reasons = await removeAll(testRows, readPages)
    const [lost] = await Promise.allSettled([findLostRows(testRows, readPages)])
    const isLost = lost.status === 'fulfilled' && lost.value.length > 0
    const isLeft = testRows.rows.size + testRows.attempts.size > 0
    if (isLost || isLeft) {
      const parts = [
        outcome.status === 'rejected' && (outcome.reason as Error).message,
        isLost && describeLostRows(lost.value),
        lost.status === 'rejected' && NOT_COMPARED,
        isLeft && describeLeftovers(testRows, reasons),
      ]
      throw new CommandError(isLeft ? 'rows-left' : 'rows-lost', parts.filter(Boolean).join('\n'))
    }
    if (lost.status === 'rejected') printNotice(NOT_COMPARED)
    if (outcome.status === 'rejected') throw outcome.reason
    if (lost.status === 'rejected') throw lost.reason
    return outcome.value
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal)
    process.stderr.off('error', ignore)
  }
}

/** Returns why each row that remains could not be removed. */
async function removeAll(testRows: TestRows, readPages: ReadPages): Promise<Map<TestRow, string>> {
  const reasons = new Map<TestRow, string>()
  if (testRows.rows.size + testRows.attempts.size === 0) return reasons
  printNotice('Removing the test rows…')
  // If a read fails here, the attempt stays recorded, and is named in the error.
  for (const attempt of [...testRows.attempts]) await testRows.locate(attempt).catch(() => {})
  if (testRows.attempts.size > 0 || testRows.createEffect === 'unknown') {
    await searchList(testRows, readPages).catch(() => {})
  }
  for (const row of [...testRows.rows.values()]) {
    await testRows.remove(row).catch((error: Error) => reasons.set(row, error.message))
  }
  return reasons
}

async function searchList(testRows: TestRows, readPages: ReadPages): Promise<void> {
  const { api, sample, existingIds } = testRows
  const { rows, reachedEnd } = await readPages()
  const isWholeList = reachedEnd && Object.keys(api.options.filters).length === 0
  for (const attempt of [...testRows.attempts]) {
    const marked = rows.filter((row) => holdsMark(sample, row, attempt.mark))
    let isFound = false
    for (const row of marked) {
      const ids = idFieldsOf(api, row).map((field) => row[field] as RowId)
      for (const knownId of ids) {
        if (await testRows.locate({ mark: attempt.mark, knownId })) isFound = true
      }
    }
    // That the list lacks the mark is not enough: a create with no answer may still be running, and the server may have
    // dropped the mark from a row that it made. So the create must have been refused, or the list must not have grown.
    const hasFailed = attempt.answer !== undefined && (!attempt.answer.ok || rows.length <= existingIds.size)
    if (isFound || (marked.length === 0 && isWholeList && hasFailed)) testRows.attempts.delete(attempt)
  }
  // The list has grown, so a create adds a row. A part of the list would also grow if a create overwrote a row outside it.
  if (testRows.createEffect === 'unknown' && isWholeList && rows.length > existingIds.size)
    testRows.createEffect = 'adds'
}

/** Returns the paths of the rows that were listed before the first write, and that no longer exist. */
async function findLostRows({ api, idField, existingIds }: TestRows, readPages: ReadPages): Promise<string[]> {
  if (existingIds.size === 0) return []
  const listed = new Set((await readPages()).rows.map((row) => String(row[idField ?? 'id'])))
  const lost: string[] = []
  for (const id of existingIds) {
    if (listed.has(id)) continue
    // The row may only have moved to a page that was not read.
    const { status } = await readRow(api, id)
    if (status >= 500) throw new CommandError('request-failed', `The read of a row was answered with ${status}.`)
    if (status >= 400) lost.push(rowPath(api, id))
  }
  return lost
}

function describeLostRows(paths: string[]): string {
  const cause = "Unless someone else has deleted them, the server did so on one of the probe's writes, so restore them:"
  return [`These rows were listed before the probe wrote, and are gone. ${cause}`, ...paths].join('\n  ')
}

function describeLeftovers({ api, sample, rows, attempts }: TestRows, reasons?: Map<TestRow, string>): string {
  const marked = (mark: string): string => `${literal(mark)} in ${literal(sample.textField)}`
  return [
    'These were not removed:',
    ...Array.from(
      rows.values(),
      (row) => `  ${rowPath(api, row.id)}, with ${marked(row.mark)}. ${reasons?.get(row) ?? ''}`,
    ),
    ...Array.from(attempts, ({ mark }) => `  Perhaps a row with ${marked(mark)}. It was sent, but has not been found.`),
  ].join('\n')
}
