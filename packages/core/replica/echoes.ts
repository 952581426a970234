import {
  fingerprint,
  isSameValue,
  type Json,
  type JsonObject,
  type Model,
  type Models,
  omit,
  tidyText,
  withoutFiles,
} from '../model/index.js'
import {
  type Draft,
  frozenCreatesAfter,
  havingOperation,
  type PlacedOperation,
  type StoredOperation,
  type StoredRow,
  WITHHELD,
} from '../storage/index.js'
import { isInDoubt } from './advance.js'
import { CreateIndex } from './create-index.js'
import { saveWithReplay } from './replay.js'

/** The creates that the server may have applied without our knowing their ids. A pull may bring their rows. */
export async function openCreates(draft: Draft, model: Model): Promise<PlacedOperation[]> {
  if (model.remote.ids === 'client') return []
  await draft.load([havingOperation(frozenCreatesAfter(0))])
  return draft.loadedRows().flatMap((row) => openCreateOf(model, row) ?? [])
}

/** The row's create, if it is one of the `openCreates`. */
export function openCreateOf(model: Model, row: StoredRow | undefined): PlacedOperation | undefined {
  const operation = row?.collection === model.name && row.id === undefined ? row.operations[0] : undefined
  return row && operation?.kind === 'create' && operation.progress.request ? { row, operation } : undefined
}

/**
 * Whether a pulled row could be the echo of this create. A pull can bring a new row before the create's response gives
 * its id, and the row would then show twice, so a possible echo is withheld. While the request is in flight the wait is
 * short, and a rough match is enough. A wait for a retry may be long, so then only an exact match counts.
 */
export function mayBeEchoOf(model: Model, { row, operation }: PlacedOperation, data: JsonObject): boolean {
  if (!row.data || !isInDoubt(operation)) return false
  return (
    matchesExactly(model, operation, data) || (operation.state === 'sending' && matchesRoughly(model, operation, data))
  )
}

/** Whether a row has every value that was sent. Text may differ in white space and letter case, which servers tidy. */
export function matchesExactly(model: Model, operation: StoredOperation, theirs: JsonObject): boolean {
  return sentPairs(model, operation, theirs).every(({ mine, other, isText }) =>
    isText ? tidy(mine) === tidy(other) : isSameValue(mine, other),
  )
}

/**
 * Whether at least half of the sent text, by length, is found in the row. The match is loose because servers may
 * shorten text, add to it, or overwrite fields.
 */
function matchesRoughly(model: Model, operation: StoredOperation, theirs: JsonObject): boolean {
  const texts = sentPairs(model, operation, theirs).filter(({ isText }) => isText)
  const scores = texts.map(({ mine, other }) => {
    const [one, two] = [tidy(mine), tidy(other)]
    return two !== '' && (one.includes(two) || two.includes(one)) ? one.length : -one.length
  })
  return scores.reduce((sum, score) => sum + score, 0) >= 0
}

/**
 * Pairs each sent value with the row's value. Missing and null values are skipped, since a list may leave out fields.
 */
function sentPairs(
  model: Model,
  { change }: StoredOperation,
  theirs: JsonObject,
): { mine: Json; other: Json; isText: boolean }[] {
  return Object.entries(omit(withoutFiles(change.payload), model.serverFields)).flatMap(([field, mine]) => {
    const other = theirs[field] ?? null
    if (other === null || mine === null) return []
    const isRef = model.refs.some(({ path }) => path === field)
    // A server lists the rows of a many-to-many relation in an order of its own.
    const areSets =
      (isRef || model.mergeRules.get(field)?.rule === 'set') && Array.isArray(mine) && Array.isArray(other)
    if (areSets) return [{ mine: mine.map(fingerprint).sort(), other: other.map(fingerprint).sort(), isText: false }]
    return [{ mine, other, isText: typeof mine === 'string' && typeof other === 'string' && !isRef }]
  })
}

function tidy(text: Json): string {
  return tidyText(String(text)).toLowerCase()
}

/** Before the draft is committed, shows the withheld rows that no create of ours can account for. */
export function reviewEchoes(draft: Draft, models: Models): void {
  draft.finishWith('echoes', () => releaseEchoes(draft, models))
}

/**
 * Shows the withheld rows that match no create. One create hides at most one row, and exact matches are paired first.
 */
async function releaseEchoes(draft: Draft, models: Models): Promise<void> {
  const withheld = await draft.select(WITHHELD, (row) => !!row.withheld)
  for (const collection of new Set(withheld.map((row) => row.collection))) {
    const model = models.get(collection)
    if (!model) continue
    const rows = withheld.filter((row) => row.collection === collection)
    for (const row of withoutEchoes(model, rows, await openCreates(draft, model)))
      saveWithReplay(draft, model, { ...row, withheld: false })
  }
}

function withoutEchoes(model: Model, rows: StoredRow[], creates: PlacedOperation[]): StoredRow[] {
  const unpaired = new Map(creates.map((create) => [create.row.key, create]))
  const index = new CreateIndex(model)
  for (const { row, operation } of creates) index.add(row.key, operation)
  const inFlight = creates.filter(({ operation }) => operation.state === 'sending').map(({ row }) => row.key)

  function pairs(data: JsonObject, mustBeExact: boolean): boolean {
    for (const key of mustBeExact ? index.candidates(data) : inFlight) {
      const create = unpaired.get(key)
      if (!create || !mayBeEchoOf(model, create, data)) continue
      if (!mustBeExact || matchesExactly(model, create.operation, data)) return unpaired.delete(key)
    }
    return false
  }
  return rows
    .filter(({ copy }) => !copy || !pairs(copy.data, true))
    .filter(({ copy }) => !copy || !pairs(copy.data, false))
}
