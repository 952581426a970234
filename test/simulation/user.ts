import type { Key, Operation, Problem, Row } from 'holdfast'
import type { Account } from './api.js'
import type { Shown } from './app.js'
import type { Form } from './forms.js'
import { holds, type Item, type Move, tokensIn } from './item.js'
import type { MergedField, PartEdit } from './relations/parts.js'

/** Something that a user asked for. It stays `open` for ever if the device dies first, as it may have happened. */
export interface Deed {
  state: 'open' | 'done' | 'refused'
  /** When it was asked for, and when it was answered, on the run's own counter. */
  at: number
  endedAt?: number
  /** The row's name. */
  name?: string
  key?: Key
  operationId?: string
}

/** One value that a user wrote, or one delete. */
export interface Write extends Deed {
  kind: string
  collection: string
  name: string
  field?: 'title' | 'note' | 'tags' | 'cover' | 'lines' | 'photo' | MergedField
  /** A delete has none, and nor has the removal of a photo. */
  token?: string
  /** The name of the project that it refers to. */
  project?: string
  /** The name of the task that it puts the row below. */
  parent?: string
  /** The names of the labels that it refers to. */
  labels?: string[]
  /** For a field with a merge rule, in place of `token`. */
  part?: PartEdit
  /** The names of the rows whose delete would have taken this row with it, as the screen showed them. */
  ancestors?: string[]
  /** For a delete with `holdMs`: the true time before which it must not be sent. */
  heldUntil?: number
  /** `cancel()` has taken it back. Its state is then 'refused'. */
  isCancelled?: boolean
  /** The revision that was on screen, or in the form. */
  rev?: number
  /** If it was made on a Row and not on a key: when that Row was on screen. */
  rowSeenAt?: number
  /** What it also did to the row's start and end. */
  move?: Move
  /** The row's operations that were waiting for a decision when it was made. */
  troubled?: Operation[]
  /** For a correction that is not for the whole row: the id of its operation. */
  correctsOnly?: string
  /** It was made while the disk was stalled, so the screen may have been behind the database. */
  isBlind?: boolean
}

export interface Decision extends Deed {
  /** `insist` sends an operation again, as it is or corrected. `erase` is a logout that discards. */
  kind: 'insist' | 'drop' | 'adopt' | 'erase'
  operation?: Operation
  /** If it was made for the whole row, with `outbox.settle`. */
  problem?: Problem
  /** The user insisted on their own changes except in these fields, where they took the server's value. */
  yielded?: string[]
}

/** One account on one device: what it has asked for, and what it has been shown. */
export class User {
  readonly name: string
  readonly account: Account
  readonly writes: Write[] = []
  readonly decisions: Decision[] = []
  rows: Record<Shown, Row<Item>[]> = { projects: [], tasks: [], labels: [] }
  /** Each row as it was last shown, also if it has left the screen since. */
  readonly lastShown = new Map<Key, Row<Item>>()
  outbox: Operation[] = []
  /** Watched only by a user who decides by rows. */
  problems: Problem[] = []
  /** One for each row that the user has been shown, oldest first. A form stays open when its row is deleted. */
  readonly forms: Form[] = []
  /** For each revision that was shown, the length of the server's history when it first was. */
  readonly shownSince = new Map<number, number>()
  /** The rows that had just been written when the device's clock was set or its database may have been erased. */
  readonly unguarded = new Set<string>()
  /** When each token was first written or shown here. */
  readonly seenAt = new Map<string, number>()
  /** The name of the row behind each key. */
  readonly names = new Map<Key, string>()
  /** For each row of the server, the newest revision that this database is known to have held. */
  readonly newest = new Map<string, number>()
  /** The operations that have ever waited for a decision. */
  readonly questioned = new Set<string>()

  constructor(device: number, account: Account) {
    this.name = `${account}@${device}`
    this.account = account
  }

  see(value: unknown, at: number): void {
    for (const token of tokensIn(value)) if (!this.seenAt.has(token)) this.seenAt.set(token, at)
  }

  /** The operation in the outbox that holds this write. */
  carrierOf(write: Write): Operation | undefined {
    const { token, name, part, field, operationId } = write
    // An operation does not show its files. Settling a row moves them into its first operation.
    if (field === 'photo') {
      const own = this.outbox.find(({ id }) => id === operationId)
      const settled = this.decided('insist')
        .map(({ problem }) => problem?.operations.map(({ id }) => id) ?? [])
        .findLast((ids) => ids.includes(operationId ?? ''))
      const first = this.outbox.find(({ id }) => id === settled?.[0])
      return write.state === 'done' ? (own ?? first) : undefined
    }
    if (part) return this.outbox.find(({ id }) => id === operationId)
    return this.outbox.find(({ kind, key, payload }) =>
      token ? holds(payload, token) : kind === 'delete' && this.names.get(key) === name,
    )
  }

  /** Whether the user has since insisted on the write's whole row, which moves later edits into its first operation. */
  isSettled(write: Write): boolean {
    return this.decided('insist').some(({ problem, name, at }) => problem && name === write.name && at > write.at)
  }

  /** The decisions of this kind that have, or may have, taken effect. */
  decided(kind: Decision['kind']): Decision[] {
    return this.decisions.filter((decision) => decision.kind === kind && decision.state !== 'refused')
  }
}

export const needsDecision = ({ status }: Operation): boolean => status === 'conflict' || status === 'permanent-failure'

/** Whether `deed` may have taken effect after `write` did. */
export function mayFollow(deed: Deed, write: Write): boolean {
  return deed !== write && deed.state !== 'refused' && (deed.endedAt ?? deed.at) > write.at
}
