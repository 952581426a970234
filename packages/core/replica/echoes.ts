import { isSameValue, type JsonObject, type Model, type Models, omit } from '../model/index.js'
import {
  type Draft,
  FROZEN_CREATES,
  havingOperation,
  type PlacedOperation,
  type StoredOperation,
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

/** A request is soon answered, so it may hide more. One that waits for a retry may wait for long. */
export function mayBeEcho(model: Model, creates: PlacedOperation[], data: JsonObject): boolean {
  return creates.some(
    ({ row, operation }) =>
      row.data &&
      isInDoubt(operation) &&
      resembles(model, operation, data, operation.state === 'sending' ? 'roughly' : 'closely'),
  )
}

/**
 * Whether a row could be what this create made. Servers trim, cut and decorate text, and overwrite some fields. So
 * `roughly` asks that half of the text which was sent is found again, and `closely` that each text is.
 */
export function resembles(
  model: Model,
  { change }: StoredOperation,
  theirs: JsonObject,
  how: 'roughly' | 'closely',
): boolean {
  const sent = Object.entries(omit(change.payload, model.serverFields)).filter(([field]) => theirs[field] != null)
  const texts = sent.flatMap(([field, mine]) => {
    const other = theirs[field]
    if (typeof mine !== 'string' || typeof other !== 'string' || model.refs.has(field)) return []
    const [one, two] = [mine.trim().toLowerCase(), other.trim().toLowerCase()]
    return one === '' ? [] : [two !== '' && (one.includes(two) || two.includes(one)) ? one.length : -one.length]
  })
  if (how === 'roughly') return texts.reduce((sum, score) => sum + score, 0) >= 0
  return texts.length > 0
    ? texts.every((score) => score > 0)
    : sent.every(([field, mine]) => isSameValue(mine, theirs[field]))
}

/** Before the draft is committed, shows the withheld rows that no create of ours can account for any more. */
export function reviewEchoes(draft: Draft, models: Models): void {
  draft.finishWith('echoes', () => releaseEchoes(draft, models))
}

async function releaseEchoes(draft: Draft, models: Models): Promise<void> {
  for (const row of await draft.select(WITHHELD, ({ withheld }) => !!withheld)) {
    const model = models.get(row.collection)
    if (!model || (row.copy && mayBeEcho(model, await openCreates(draft, model), row.copy.data))) continue
    saveWithReplay(draft, model, { ...row, withheld: false })
  }
}
