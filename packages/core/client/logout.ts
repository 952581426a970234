import { HoldfastError, type Models } from '../model/index.js'
import { dropSearchTable } from '../query/index.js'
import {
  CLEAR_MEMBERS,
  CLEAR_OUTBOX,
  CLEAR_READ_STATE,
  type Draft,
  deleteRecords,
  FENCE,
  inCollection,
  OUTBOX_IS_EMPTY,
  raw,
  sql,
} from '../storage/index.js'

/** The lock that a logout holds from when it changes the fence until the account's files are erased. */
export const LOGOUT_LOCK = 'logout'

/** The `closed` error of a client whose account has been logged out. */
export class SignedOut extends HoldfastError {
  /** The database stays, for the account's next sign-in. */
  readonly isKept: boolean

  constructor(isKept: boolean) {
    super('closed', 'This account has been signed out.')
    this.isKept = isKept
  }
}

export type UnsentChoice = 'refuse' | 'keep' | 'discard'

/**
 * Checks for unsent changes, and in the same commit changes the fence so that no tab can write any more. Returns
 * whether the database is to be kept.
 */
export async function signOut(draft: Draft, models: Models, unsent: UnsentChoice): Promise<{ isKept: boolean }> {
  const [fence, [rows]] = await Promise.all([
    draft.document(FENCE),
    draft.peek(sql`SELECT ${OUTBOX_IS_EMPTY} AS empty`),
  ])
  const isEmpty = !!rows?.[0]?.empty && ![...draft.rows.values()].some((row) => row?.operations.length)
  if (!isEmpty && unsent === 'refuse') {
    throw new HoldfastError(
      'unsent-changes',
      "Some changes have not reached the server. Sync first, or log out with unsent: 'keep' or 'discard'.",
    )
  }
  if (isEmpty && unsent !== 'discard') draft.guard(OUTBOX_IS_EMPTY)
  const isKept = unsent === 'keep' && (!isEmpty || (await hasLocalRows(draft, models)))
  draft.putDocument(FENCE, {
    ...fence,
    logouts: (fence?.logouts ?? 0) + 1,
    isKept,
    derived: isKept ? fence?.derived : undefined,
  })

  // The files are erased next. Empty the tables now, in case the app is killed before that.
  // Dropping a search index first is much quicker than deleting its entries one by one.
  const drops = Object.keys(fence?.derived ?? {}).flatMap(dropSearchTable)
  if (!isKept)
    draft.run('settings', ...drops, CLEAR_OUTBOX, CLEAR_MEMBERS, deleteRecords(raw('TRUE')), ...CLEAR_READ_STATE)
  return { isKept }
}

/** The server cannot give the rows of a `local()` collection back, so `keep` keeps the database for them too. */
async function hasLocalRows(draft: Draft, models: Models): Promise<boolean> {
  for (const { name } of [...models.values()].filter(({ remote }) => remote.isLocal)) {
    const rows = await draft.select(inCollection(name), ({ collection, copy }) => collection === name && !!copy)
    if (rows.length > 0) return true
  }
  return false
}
