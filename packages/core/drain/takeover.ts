import type { AttemptError } from 'holdfast/machines'
import type { Engine } from '../client/engine.js'
import { HoldfastError } from '../errors.js'
import { apply, findSubject } from '../outbox/subject.js'
import { collectLists } from '../paging/lists.js'
import { reviewEchoes } from '../pull/echoes.js'
import { EPOCH, forgetOwnDeletions, UNREACHABLE } from '../storage/documents.js'
import type { Draft } from '../storage/draft.js'
import { CLAIMED_OR_ATTENDED, havingOperation } from '../storage/outbox-scans.js'
import type { StoredOperation } from '../storage/records.js'
import { deletedBefore, forgetRecords, WITHHELD } from '../storage/rows-table.js'
import { abandoned } from './events.js'
import type { Lead } from './lead.js'

/** How long a tombstone, and a list that nobody opens, are kept. */
const RETENTION_MS = 30 * 24 * 60 * 60 * 1000

/** Gets the stored reason why the API was last out of reach, if it was. */
type OnUnreachable = (reason: AttemptError | true) => void

/** Starts the takeover, ahead of any write of this tab. If its commit fails, the leader's next write tries it again. */
export function takeLead(engine: Engine, onUnreachable: OnUnreachable): Lead {
  const { journal, models } = engine
  let epoch: Promise<number> | undefined
  function begin(): Promise<number> {
    epoch = journal.write((draft) => takeOver(draft, engine, onUnreachable))
    epoch.catch(() => {
      epoch = undefined
    })
    return epoch
  }
  void begin()

  return {
    ...engine,
    async write(change, reads = []) {
      const ours = await (epoch ?? begin())
      return journal.write(
        async (draft) => {
          if ((await draft.document(EPOCH)) !== ours)
            throw new HoldfastError('closed', 'Another tab has taken the lead.')
          reviewEchoes(draft, models)
          return change(draft)
        },
        [EPOCH, WITHHELD, ...reads],
      )
    },
  }
}

/** A new leader's first commit: it fences off the old one, frees its claims, and clears away what has expired. */
async function takeOver(draft: Draft, engine: Engine, onUnreachable: OnUnreachable): Promise<number> {
  const { models } = engine
  const now = engine.now()
  // The caller of an online-only write may be gone, and it must never leave behind the user's back.
  const isOrphaned = ({ state, progress }: StoredOperation): boolean =>
    state === 'sending' || state === 'checking' || !!progress.attendedUntil
  const [last = 0, unreachable, rows] = await Promise.all([
    draft.document(EPOCH),
    draft.document(UNREACHABLE),
    draft.select(havingOperation(CLAIMED_OR_ATTENDED), ({ operations }) => operations.some(isOrphaned)),
  ])

  for (const { key, operations } of rows) {
    for (const { id } of operations.filter(isOrphaned)) {
      const subject = await findSubject(draft, models, key, id)
      if (subject) apply(draft, subject, { type: 'withdrawn' }, abandoned(now))
    }
  }
  draft.putDocument(EPOCH, last + 1)
  draft.signal({ type: 'took-lead' })

  const referable = [...models.values()].filter(({ referrers }) => referrers.length > 0).map(({ name }) => name)
  draft.run('settings', ...forgetRecords(deletedBefore(now - RETENTION_MS), referable))
  draft.run('settings', forgetOwnDeletions(now - RETENTION_MS))
  await collectLists(draft, now - RETENTION_MS, referable)
  if (unreachable) draft.afterCommit(() => onUnreachable(unreachable))
  return last + 1
}
