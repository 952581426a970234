import { type OperationContext, sendEvent } from '../replica/index.js'
import { type Candidate, type Draft, inState, type Sql } from '../storage/index.js'
import { type LeaderContext, operationOfCandidate, peekCandidates } from './leader-context.js'

const OPERATIONS_PER_COMMIT = 500

/** Visits, once each and in bounded commits, all operations that meet a condition. */
export async function sweep(
  leader: LeaderContext,
  where: Sql,
  visit: (draft: Draft, context: OperationContext, candidate: Candidate) => unknown,
): Promise<void> {
  for (let afterSeq: number | undefined = 0; afterSeq !== undefined; ) {
    const from: number = afterSeq
    afterSeq = await leader.write(async (draft) => {
      const candidates = await peekCandidates(draft, leader, where, OPERATIONS_PER_COMMIT, { afterSeq: from })
      await draft.loadKeys(candidates.map(({ key }) => key))
      for (const candidate of candidates) {
        const context = await operationOfCandidate(draft, leader, candidate)
        if (context) await visit(draft, context, candidate)
      }
      return candidates[OPERATIONS_PER_COMMIT - 1]?.seq
    })
  }
}

/** Makes the operations that wait for a sign-in ready. */
export function resumeWaiting(leader: LeaderContext): Promise<void> {
  return sweep(leader, inState('waiting-auth'), (draft, context) => sendEvent(draft, context, { type: 'authResumed' }))
}
