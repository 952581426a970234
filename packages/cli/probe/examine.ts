import { CommandError } from '../command-error.js'
import { printNotice } from '../terminal.js'
import { type CorsReads, checkCors, readFromPage } from './checks/cors.js'
import { type CreateFacts, makeFirstRows } from './checks/creates.js'
import { checkErrors } from './checks/errors.js'
import type { Finding } from './checks/finding.js'
import { checkPaging, type PagingFacts } from './checks/paging.js'
import { checkClientIds, checkKeys, type KeyFacts, type RepeatFacts } from './checks/repeats.js'
import { checkRows, type RowFacts } from './checks/rows.js'
import { checkSession } from './checks/session.js'
import { checkUpdates, type UpdateFacts } from './checks/updates.js'
import { checkVersions, type VersionFacts } from './checks/versions.js'
import { type List, readList } from './collection/list.js'
import { readPages } from './collection/pages.js'
import type { RowCopy, RowId } from './collection/row-route.js'
import type { Api } from './http/api.js'
import type { Sample } from './options/sample.js'
import { withCleanUp } from './test-rows/clean-up.js'
import type { TestRow } from './test-rows/test-row.js'
import { TestRows } from './test-rows/test-rows.js'

interface ReadFacts {
  list: List
  rows: RowFacts
  paging: PagingFacts
}

interface WriteFacts {
  create: CreateFacts
  update: UpdateFacts
  versions: VersionFacts
  keys: KeyFacts
  clientIds: RepeatFacts
  errors: Finding
  removed: TestRow[]
}

/** All that the probe has seen. Each check returns facts for the printed options, and findings for the report. */
export interface Facts extends ReadFacts {
  /** Present only with `--write`. */
  writes: WriteFacts | undefined
  session: Finding[]
  cors: Finding[]
}

/** Runs every check that the options ask for. */
export async function examine(api: Api): Promise<Facts> {
  const { sample, pageOrigin } = api.options
  const first = await examineReads(api)
  const { reads, writes, corsReads } = sample
    ? await examineWrites(api, sample, first)
    : { reads: first, writes: undefined, corsReads: await readFromPage(api, idOf(first.rows)) }

  const session = await checkSession(api)
  if (pageOrigin !== undefined) printNotice('Checking CORS…')
  const version = writes?.versions.checked?.style ?? writes?.update.requiredVersion
  const cors = await checkCors(api, corsReads, {
    updateMethod: writes?.update.style?.method ?? 'PATCH',
    usesEtag: version?.usesEtag ?? false,
    usesKeys: writes?.keys.isSafe ?? false,
    usesLink: reads.paging.style?.usesLinkHeader ?? false,
    usesLocation: writes?.create.needsLocation === true && !writes.clientIds.isSafe,
  })
  return { ...reads, writes, session, cors }
}

async function examineReads(api: Api): Promise<ReadFacts> {
  printNotice('Reading the list and single rows…')
  const list = await readList(api)
  const rows = await checkRows(api, list.rows)
  printNotice('Looking for a second page…')
  return { list, rows, paging: await checkPaging(api, list, rows.idField) }
}

async function examineWrites(
  api: Api,
  sample: Sample,
  before: ReadFacts,
): Promise<{ reads: ReadFacts; writes: WriteFacts; corsReads: CorsReads | undefined }> {
  if (before.list.rows.length > 0 && !before.rows.copy) {
    const problem = 'No listed row could be read by its id, so a test row could not be removed. Nothing was written.'
    throw new CommandError('invalid-response', `${problem} Try --id-field, or run the probe without --write.`)
  }
  let reads = before
  const readWholeList = (): ReturnType<typeof readPages> =>
    readPages(api, reads.list.shape, reads.paging.paging, reads.rows.idField ?? 'id')
  const existing = (await readWholeList()).rows.concat(before.list.rows)
  const testRows = new TestRows(api, sample, before.rows.idField)

  function step<Result>(notice: string, check: () => Promise<Result>): Promise<Result> {
    printNotice(notice)
    return testRows.runAndRemoveRows(check)
  }

  return withCleanUp(testRows, readWholeList, async () => {
    const { create, corsReads } = await step('Making test rows…', async () => {
      const create = await makeFirstRows(testRows, existing)
      // With the test rows, a short list is long enough to show its ids and its pages.
      if (before.list.rows.length < 3) reads = await examineReads(api)
      testRows.idField = reads.rows.idField ?? create.idField
      return { create, corsReads: await readFromPage(api, idOf({ copy: create.copy, idField: testRows.idField })) }
    })
    const update = await step('Updating a test row…', () => checkUpdates(testRows))
    const versions = await step('Sending stale writes…', () => checkVersions(testRows, update))
    const keys = await step('Repeating a create with one key…', () => checkKeys(testRows, update))
    const clientIds = await step("Sending a client's id…", () => checkClientIds(testRows, readWholeList))
    const errors = await step('Sending an invalid update…', () => checkErrors(testRows, update))
    return {
      reads,
      corsReads,
      writes: { create, update, versions, keys, clientIds, errors, removed: testRows.removed },
    }
  })
}

function idOf({ copy, idField }: { copy: RowCopy | undefined; idField: string | undefined }): RowId | undefined {
  return copy?.row[idField ?? 'id'] as RowId | undefined
}
