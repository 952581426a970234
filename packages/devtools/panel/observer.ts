import type { AnyClient, ClientStatus, Operation, SyncEvent } from 'holdfast'
import { pullMachine } from 'holdfast/machines'
import { EMPTY, merge, type ObservedValueOf, type Subscription, tap } from 'rxjs'
import type { StateValue } from 'xstate'
import { mayBeApplied, stateOf } from './operation-facts.js'
import type { WatchedClient } from './options.js'

const MAX_EVENTS = 200

type Change = Pick<Extract<SyncEvent, { type: 'operation-changed' }>, 'operationId' | 'collection' | 'kind' | 'state'>

type RunningMachine = ObservedValueOf<AnyClient['unstable_machines$']>[number]

/** All that the panel knows of a client. It learns it from the public streams, as an app could. */
export class Observer {
  status?: ClientStatus
  /** Absent until the outbox has been read. */
  operations?: Operation[]
  /** Newest first. */
  events: SyncEvent[] = []
  drain?: StateValue
  pager?: { collection: string; state: StateValue }
  /** The pull that changed last. */
  pull?: RunningMachine
  /** The machines that plugins show. */
  plugins: RunningMachine[] = []
  /** The last change of any operation. */
  latest?: Change
  /** Why nothing more will be seen. */
  ended?: string

  readonly #states = new Map<string, StateValue>()
  #inDoubt = new Set<string>()
  readonly #subscription: Subscription

  constructor(client: WatchedClient, onChange: () => void) {
    const end = (reason: string): void => {
      this.ended = reason
      onChange()
    }
    this.#subscription = merge(
      client.events$.pipe(tap((event) => this.#note(event))),
      client.outbox.watch().pipe(tap((operations) => this.#list(operations))),
      client.status$.pipe(tap((status) => Object.assign(this, { status }))),
      client.unstable_machines$?.pipe(tap((machines) => this.#noteMachines(machines))) ?? EMPTY,
    ).subscribe({
      next: onChange,
      error: (error) => end(String(error)),
      complete: () => end('The client is closed.'),
    })
  }

  stateOf(operation: Operation): StateValue {
    // The tab that runs the drain gets an event for every request.
    // In any other, `syncing` may mean that one is in flight.
    const mayBeSendingElsewhere = !this.drain && !!this.status?.syncing
    return stateOf(operation, this.#states.get(operation.id), mayBeSendingElsewhere)
  }

  /** Whether the server may have the write. A retry resets the attempts, so this remembers what was seen before it. */
  isInDoubt(operation: Operation): boolean {
    return this.#inDoubt.has(operation.id) || mayBeApplied(operation)
  }

  stop(): void {
    this.#subscription.unsubscribe()
  }

  #note(event: SyncEvent): void {
    if (event.type === 'drain-changed') this.drain = event.state
    if (event.type === 'lead-changed' && !event.leading) this.drain = undefined
    if (event.type === 'pager-changed') this.pager = event
    if (event.type === 'operation-changed') this.#move(event)
    if (event.type === 'operation-confirmed') this.#move({ ...event, state: 'confirmed' })
    // Every other event comes with a commit, so these would fill half of the timeline.
    if (event.type !== 'committed') this.events = [event, ...this.events.slice(0, MAX_EVENTS - 1)]
  }

  #noteMachines(machines: RunningMachine[]): void {
    // A plugin may be named 'pull' too, or may run a pull machine of its own.
    this.pull = machines.find(({ name, machine }) => name === 'pull' && machine.id === pullMachine.id)
    this.plugins = machines.filter((running) => running !== this.pull)
  }

  #move(change: Change): void {
    this.latest = change
    if (isOver(change.state)) this.#states.delete(change.operationId)
    else this.#states.set(change.operationId, change.state)
  }

  #list(operations: Operation[]): void {
    const remaining = new Set(operations.map(({ id }) => id))
    for (const { id } of this.operations ?? []) {
      if (remaining.has(id)) continue
      this.#states.delete(id)
      if (this.latest?.operationId === id && !isOver(this.latest.state)) this.latest = undefined
    }
    // An attempt that is in flight may still end in a refusal, so only one that has ended is remembered.
    const doubted = operations.filter((each) => this.#inDoubt.has(each.id) || (each.error && mayBeApplied(each)))
    this.#inDoubt = new Set(doubted.map(({ id }) => id))
    this.operations = operations
  }
}

const isOver = (state: StateValue): boolean => state === 'confirmed' || state === 'discarded'
