import type { Engine } from '../client/engine.js'
import type { Model } from '../collections/model.js'
import type { Key, ServerId } from '../identity.js'
import { findSubject, type Subject } from '../outbox/subject.js'
import type { RowReading } from '../pull/read-row.js'
import type { Address, Draft } from '../storage/draft.js'
import type { DraftChange } from '../storage/journal.js'
import { type Candidate, type ScanOptions, selectCandidates } from '../storage/outbox-scans.js'
import type { StoredOperation } from '../storage/records.js'
import type { Sql } from '../storage/sql.js'

/** The engine, as the tab that sends sees it. */
export interface Lead extends Engine {
  /** As `journal.write`, but refused once another tab has taken the lead. */
  write<T>(change: DraftChange<T>, reads?: Address[]): Promise<T>
}

/** Reads one row, within the drain's limit on requests. */
export type RowReader = (model: Model, id: ServerId) => Promise<RowReading>

/** An operation as it was claimed. */
export interface Job {
  model: Model
  key: Key
  operation: StoredOperation
}

/** Changes a claimed operation, unless it has been settled some other way meanwhile, as by a pull. */
export function withClaimed<T>(
  lead: Lead,
  job: Job,
  change: (draft: Draft, subject: Subject) => T | Promise<T>,
  reads: Address[] = [],
): Promise<T | undefined> {
  return lead.write(
    async (draft) => {
      const subject = await findSubject(draft, lead.models, job.key, job.operation.id)
      return subject?.operation.state === job.operation.state ? change(draft, subject) : undefined
    },
    [job.key, ...reads],
  )
}

export async function peekCandidates(
  draft: Draft,
  { models }: Engine,
  where: Sql,
  limit: number,
  options?: ScanOptions,
): Promise<Candidate[]> {
  const [rows] = await draft.peek(selectCandidates(where, [...models.keys()], limit, options))
  return JSON.parse(String(rows?.[0]?.candidates))
}

/** A scan does not see the draft. If the draft has changed the operation, its commit will bring another scan. */
export async function subjectOf(
  draft: Draft,
  { models }: Engine,
  { key, seq, revision }: Candidate,
): Promise<Subject | undefined> {
  const operation = (await draft.row(key))?.operations.find((other) => other.seq === seq && other.revision === revision)
  return operation && findSubject(draft, models, key, operation.id)
}
