import type { Subject } from '../outbox/subject.js'
import { apply } from '../outbox/subject.js'
import type { Draft } from '../storage/draft.js'
import { type Candidate, inState } from '../storage/outbox-scans.js'
import type { Sql } from '../storage/sql.js'
import { type Lead, peekCandidates, subjectOf } from './lead.js'

const OPERATIONS_PER_COMMIT = 500

/** Visits, once each and in bounded commits, all operations that meet a condition. */
export async function sweep(
  lead: Lead,
  where: Sql,
  visit: (draft: Draft, subject: Subject, candidate: Candidate) => unknown,
): Promise<void> {
  for (let afterSeq: number | undefined = 0; afterSeq !== undefined; ) {
    const from: number = afterSeq
    afterSeq = await lead.write(async (draft) => {
      const candidates = await peekCandidates(draft, lead, where, OPERATIONS_PER_COMMIT, { afterSeq: from })
      await draft.loadKeys(candidates.map(({ key }) => key))
      for (const candidate of candidates) {
        const subject = await subjectOf(draft, lead, candidate)
        if (subject) await visit(draft, subject, candidate)
      }
      return candidates[OPERATIONS_PER_COMMIT - 1]?.seq
    })
  }
}

/** Makes the operations that wait for a sign-in ready. */
export function resumeWaiting(lead: Lead): Promise<void> {
  return sweep(lead, inState('waiting-auth'), (draft, subject) => apply(draft, subject, { type: 'authResumed' }))
}
