import { type OutboxItem, type OutboxItemEvent, outboxItemMachine } from 'holdfast/machines'
import { type AnyActorScope, assign, createActor, type StateValue } from 'xstate'
import type { OperationState } from '../storage/index.js'

/*
 * XState searches the statechart for every event, which would take a third of an operation's time. But the outbox item
 * machine is pure, so its path depends only on the state, the event's type and what the guards answer. The first time
 * that a path is taken, XState runs it and its steps are recorded. After that, only its guards and assignments run.
 */

export const STATE_VALUES: Record<OperationState, StateValue> = {
  ready: { pending: 'ready' },
  blocked: { pending: 'blocked' },
  checking: { pending: 'checking' },
  preparing: { pending: 'preparing' },
  sending: { pending: 'sending' },
  'handed-over': { pending: 'handedOver' },
  'backing-off': { pending: 'backingOff' },
  delayed: { pending: 'delayed' },
  'waiting-auth': 'waitingAuth',
  'version-conflict': { conflict: 'version' },
  'deleted-conflict': { conflict: 'deleted' },
  'business-conflict': { conflict: 'business' },
  'outcome-unknown': { conflict: 'outcomeUnknown' },
  failed: 'permanentFailure',
  confirmed: 'confirmed',
  discarded: 'discarded',
}

const STATES = new Map(Object.entries(STATE_VALUES).map(([state, value]) => [JSON.stringify(value), state]))

interface Args {
  context: OutboxItem
  event: OutboxItemEvent
}

/** One step of the recorded paths, which form a tree. A step with none of its members set has not been reached yet. */
interface Step {
  guard?: (args: Args) => boolean
  update?: (args: Args) => Partial<OutboxItem>
  /** What follows an update, or a guard that holds. */
  next?: Step
  /** What follows a guard that does not hold. */
  otherwise?: Step
  end?: OperationState | 'ignored'
}

const firstSteps: Partial<Record<OperationState, Partial<Record<OutboxItemEvent['type'], Step>>>> = {}

/** The state and the context that `outboxItemMachine` has after the event, or `undefined` if it ignores the event. */
export function itemAfter(
  state: OperationState,
  item: OutboxItem,
  event: OutboxItemEvent,
): { state: OperationState; item: OutboxItem } | undefined {
  let context = item
  let step = firstSteps[state]?.[event.type]
  while (step && !step.end) {
    if (step.update) context = { ...context, ...step.update({ context, event }) }
    step = step.guard && !step.guard({ context, event }) ? step.otherwise : step.next
  }
  if (step?.end) return step.end === 'ignored' ? undefined : { state: step.end, item: context }
  record(state, item, event)
  return itemAfter(state, item, event)
}

/** Has XState run the event, and adds the path that it takes to the tree. */
function record(state: OperationState, context: OutboxItem, event: OutboxItemEvent): void {
  const snapshot = { value: STATE_VALUES[state], context }
  const before = recorder.resolveState(snapshot)
  firstSteps[state] ??= {}
  firstSteps[state][event.type] ??= {}
  recorded = firstSteps[state][event.type] as Step
  const after = recorder.transition(before, event, inertScope())
  const isIgnored = after === before && !outboxItemMachine.resolveState(snapshot).can(event)
  recorded.end = isIgnored ? 'ignored' : (STATES.get(JSON.stringify(after.value)) as OperationState)
}

let scope: AnyActorScope | undefined

/** A scope that does nothing. XState's own `transition` would start the recorder to make one, and so record false steps. */
function inertScope(): AnyActorScope {
  if (scope) return scope
  const self = createActor(outboxItemMachine, { input: { attempts: 0, repeat: 'harmless' } })
  const ignore = (): void => {}
  const effects = { logger: ignore, defer: ignore, emit: ignore, stopChild: ignore, actionExecutor: ignore }
  scope = { self, id: self.id, sessionId: self.sessionId, system: self.system, ...effects }
  return scope
}

/** The step that `recorder` fills in next. */
let recorded: Step = {}

function recordStep(step: Pick<Step, 'guard' | 'update'>, branch: 'next' | 'otherwise'): void {
  Object.assign(recorded, step)
  recorded[branch] ??= {}
  recorded = recorded[branch]
}

function recordingGuard(guard: (args: Args) => boolean): unknown {
  return (args: Args) => {
    const holds = guard(args)
    recordStep({ guard }, holds ? 'next' : 'otherwise')
    return holds
  }
}

/** `assignment` is what the machine has passed to `assign`: a function, or for each member a value or a function. */
function recordingAction({ assignment }: { assignment: Step['update'] | object }): unknown {
  const members = Object.entries(assignment as object)
  const byMember = (args: Args): Partial<OutboxItem> =>
    Object.fromEntries(members.map(([name, value]) => [name, typeof value === 'function' ? value(args) : value]))
  const update = typeof assignment === 'function' ? (assignment as typeof byMember) : byMember
  return assign((args) => {
    recordStep({ update }, 'next')
    return update(args as unknown as Args)
  })
}

function wrapEach(named: object, wrap: (implementation: never) => unknown): object {
  return Object.fromEntries(Object.entries(named).map(([name, each]) => [name, wrap(each as never)]))
}

const recorder = outboxItemMachine.provide({
  guards: wrapEach(outboxItemMachine.implementations.guards, recordingGuard),
  actions: wrapEach(outboxItemMachine.implementations.actions, recordingAction),
})
