/** Replaces one piece of the product's source as it is loaded. The files themselves are never changed. */
export interface Patch {
  /** Under `packages/`. */
  file: string
  /** It must occur exactly once in the file. Keep it short, so that it outlives changes around it. */
  find: string
  replace: string
}

/** A bug that the simulation must be able to see. */
export interface PlantedFault {
  name: string
  patches: Patch[]
}

export const urlOf = ({ file }: Patch): URL => new URL(`../../../packages/${file}`, import.meta.url)

const fault = (name: string, ...patches: [file: string, find: string, replace: string][]): PlantedFault => ({
  name,
  patches: patches.map(([file, find, replace]) => ({ file, find, replace })),
})

const MACHINE = 'machines/outbox-item.ts'
const RULES = 'machines/outbox-item-rules.ts'

export const PLANTED: PlantedFault[] = [
  fault('a retry gets a new key', ['core/replica/prepare.ts', 'kept ?? (await freeze(', '(await freeze(']),
  fault('a confirmation ends every operation of its row', [
    'core/replica/confirm.ts',
    '...next, ...heard,',
    "...next, ...heard, operations: next.operations.map((each) => ({ ...each, state: 'confirmed' })),",
  ]),
  fault('a cursor is committed before its page', [
    'core/pull/feed.ts',
    'await run.store(page,',
    'await run.services.journal.write((draft) => moveCursor(draft, run, cursor, next)); await run.store(page,',
  ]),
  fault('a 401 drops the write', [MACHINE, "target: '#waitingAuth'", "target: '#discarded'"]),
  fault('a create without a key is sent again after a lost answer', [
    RULES,
    '!isRepeatable(context, nowOf(event))',
    'false',
  ]),
  fault('an old read overwrites a newer one', ['core/replica/server-copy.ts', 'row.stamp > stamp', 'false']),
  fault('no version is sent', ['rest/requests.ts', 'intent.conditional && options.version', 'false']),
  fault('a crash while sending counts as not applied', [
    MACHINE,
    "[...ifUnsafeToRepeat, { target: 'ready', actions: 'doubt' }]",
    "'ready'",
  ]),
  fault('there is no order within a row', [
    'core/storage/outbox-scans.ts',
    'WHERE other.key = outbox.key',
    'WHERE FALSE',
  ]),
  fault('all rows share one queue', ['core/storage/outbox-scans.ts', 'WHERE other.key = outbox.key', 'WHERE TRUE']),
  fault('a pull does not replay unsent edits', [
    'core/replica/server-copy.ts',
    "return lags ? 'lagging'",
    "if (copy && !lags) draft.put({ ...(await draft.row(row.key)), data: copy.data }); return lags ? 'lagging'",
  ]),
  fault('without versions, a title of one’s own hides a colleague’s newer title for ever', [
    'core/replica/authorship.ts',
    'const old = row.copy',
    `const old = row.copy
    if (!model.remote.versions && old?.notes?.history?.some(([field, { by }]) => field === 'title' && by === 'set'))
      copy = { ...copy, data: { ...copy.data, title: old.data.title.trim() } }`,
  ]),
  fault('a 409 for a request that the network resent counts as a refusal', [
    RULES,
    'isKeyInUse && mayBeRepeat',
    'isKeyInUse && !!context.maybeApplied',
  ]),
  fault('a bare 503 counts as not applied', ['core/http/failure-table.ts', '421, 425,', '421, 425, 503,']),
  fault('a save from an open form overwrites a colleague', [
    'core/replica/seen-row.ts',
    'baseFor(touched) {',
    'baseFor(touched) { return current;',
  ]),
  fault(
    'a 404 from a lagging read stands in for a delete',
    ['core/replica/lagging-reads.ts', 'NOT_FOUND_MS = 60_000', 'NOT_FOUND_MS = 0'],
    ['core/replica/server-copy.ts', "news !== 'missing'", 'true'],
  ),
  fault('a value that the server has normalised conflicts with the next edit', [
    'core/replica/write-result.ts',
    'return { set, effect: others }',
    'return { effect: others }',
  ]),
  fault(
    'any new row is hidden as the echo of a create that is in doubt',
    ['core/replica/echoes.ts', 'matchesExactly(model, operation, data) ||', 'true ||'],
    ['core/replica/echoes.ts', 'matchesExactly(model, create.operation, data)', 'true'],
    ['core/replica/create-index.ts', 'if (value === null) continue\n      const equal', 'continue; const equal'],
  ),
  fault('a key is left in a nested reference', [
    'core/replica/refs.ts',
    '({ id }, { path }) => {',
    "({ id, key }, { path }) => { if (path.includes('.')) return key;",
  ]),
  fault('a write does not wait for the creates that an array refers to', [
    'core/replica/enqueue.ts',
    'const keys = refKeys(model, entry.sets)',
    'const keys = refKeys(model, { ...entry.sets, labelIds: [], lines: [] })',
  ]),
  fault('a delete does not wait for its children', ['core/replica/delete-order.ts', 'keys.length === 0', 'true']),
  fault('a cascade leaves the children on the screen', [
    'core/replica/delete-rules.ts',
    'parents.some((key) => going.has(key))',
    'false',
  ]),
  fault('a cancelled delete leaves the children hidden', [
    'core/replica/delete-rules.ts',
    'rows = await referrers.of(returned)',
    'rows = []',
  ]),
  fault('a set is merged as a whole value', ['core/model/merge-rules.ts', "node?.rule === 'set' &&", 'false &&']),
  fault('cancel drops a whole folded operation', ['core/replica/cancel.ts', 'rest && !isEmptyUpdate(rest)', 'false']),
  fault('cancel takes back a write that was sent', ['core/replica/cancel.ts', '!isUntried(operation) ||', '']),
  fault('a held delete is sent at once', ['core/replica/enqueue.ts', 'until: now + holdMs', 'until: now']),
]
