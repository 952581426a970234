import { isSameValue, type Json, type JsonObject, type Model, type Models, omit } from '../model/index.js'
import {
  type Draft,
  FROZEN_CREATES,
  havingOperation,
  type PlacedOperation,
  type StoredOperation,
  type StoredRow,
  WITHHELD,
} from '../storage/index.js'
import { isInDoubt } from './advance.js'
import { saveWithReplay } from './replay.js'

/** The creates that the server may have applied without our knowing their ids. A pull may bring their rows. */
export async function openCreates(draft: Draft, model: Model): Promise<PlacedOperation[]> {
  if (model.remote.ids === 'client') return []
  const rows = await draft.select(
    havingOperation(FROZEN_CREATES),
    ({ collection, id }) => collection === model.name && id === undefined,
  )
  return rows.flatMap((row) => {
    const [operation] = row.operations
    return operation?.kind === 'create' && operation.progress.request ? [{ row, operation }] : []
  })
}

/**
 * A pull can bring a new row before the answer to its create has told us its id, and it would then show twice. So a
 * pulled row is withheld if it could be the result of such a create. A request in flight is soon answered, so a rough
 * match is enough then. One that waits for a retry may wait for long, so it hides only an exact match.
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

/** Whether half of the text that was sent is found again. Servers also cut and decorate text, and overwrite fields. */
function matchesRoughly(model: Model, operation: StoredOperation, theirs: JsonObject): boolean {
  const texts = sentPairs(model, operation, theirs).filter(({ isText }) => isText)
  const scores = texts.map(({ mine, other }) => {
    const [one, two] = [tidy(mine), tidy(other)]
    return two !== '' && (one.includes(two) || two.includes(one)) ? one.length : -one.length
  })
  return scores.reduce((sum, score) => sum + score, 0) >= 0
}

/** Each value that was sent, beside the row's. A field that the row lacks may only have been left out of a list. */
function sentPairs(
  model: Model,
  { change }: StoredOperation,
  theirs: JsonObject,
): { mine: Json; other: Json; isText: boolean }[] {
  return Object.entries(omit(change.payload, model.serverFields)).flatMap(([field, mine]) => {
    const other = theirs[field] ?? null
    const isText = typeof mine === 'string' && typeof other === 'string' && !model.refs.has(field)
    return other === null || mine === null ? [] : [{ mine, other, isText }]
  })
}

function tidy(text: Json): string {
  return String(text).trim().replace(/\s+/g, ' ').toLowerCase()
}

/** Before the draft is committed, shows the withheld rows that no create of ours can account for. */
export function reviewEchoes(draft: Draft, models: Models): void {
  draft.finishWith('echoes', () => releaseEchoes(draft, models))
}

/** A create makes one row, so it hides at most one. Exact matches are paired off first. */
async function releaseEchoes(draft: Draft, models: Models): Promise<void> {
  const withheld = await draft.select(WITHHELD, (row) => !!row.withheld)
  for (const collection of new Set(withheld.map((row) => row.collection))) {
    const model = models.get(collection)
    if (!model) continue
    const unexplained = new Set(withheld.filter((row) => row.collection === collection))
    let creates = await openCreates(draft, model)
    for (const mustBeExact of [true, false]) {
      creates = creates.filter((create) => {
        const isEcho = ({ copy }: StoredRow): boolean =>
          !!copy &&
          mayBeEchoOf(model, create, copy.data) &&
          (!mustBeExact || matchesExactly(model, create.operation, copy.data))
        const echo = [...unexplained].find(isEcho)
        return !echo || !unexplained.delete(echo)
      })
    }
    for (const row of unexplained) saveWithReplay(draft, model, { ...row, withheld: false })
  }
}
