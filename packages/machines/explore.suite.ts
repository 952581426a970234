import type { ActorLogic, AnyStateMachine, AnyTransitionDefinition, EventFrom, SnapshotFrom } from 'xstate'
import { adjacencyMapToArray, getAdjacencyMap, getStateNodes } from 'xstate/graph'

/** A call of an action that the code which runs the machine must provide. */
export interface Call {
  type: string
  params: any
}

/** A snapshot of the machine, and the true state of its environment (`world`). Tests compare the two. */
export interface Situation<Machine extends AnyStateMachine, World> {
  snapshot: SnapshotFrom<Machine>
  /** The path of the machine's state, such as `pending.ready`. */
  state: string
  world: World
  /** One shortest sequence of events that leads here. It is shown when a test fails. */
  trail: string
}

export interface Step<Machine extends AnyStateMachine, World> {
  before: Situation<Machine, World>
  event: EventFrom<Machine>
  after: Situation<Machine, World>
}

/** A model of the machine's environment. */
export interface Model<Machine extends AnyStateMachine, World> {
  input?: unknown
  world: World
  /** The events that can happen next. */
  events(situation: Situation<Machine, World>): EventFrom<Machine>[]
  /** The world after an event, and after the calls that it caused. */
  evolve(before: Situation<Machine, World>, event: EventFrom<Machine> | undefined, calls: Call[]): World
  /**
   * The part of the context that affects guards. Situations that differ only in other fields count as the same, because
   * counters would otherwise make the graph infinite.
   */
  essence(context: SnapshotFrom<Machine>['context']): unknown
}

export function pathOf(value: unknown): string {
  if (typeof value === 'string') return value
  const [[key, inner]] = Object.entries(value as object) as [[string, unknown]]
  return `${key}.${pathOf(inner)}`
}

/** Visits every situation that the model can reach, and notes each transition that the machine takes on the way. */
export function explore<Machine extends AnyStateMachine, World>(machine: Machine, model: Model<Machine, World>) {
  type Node = Situation<Machine, World>
  const taken = new Set<AnyTransitionDefinition>()

  function advance(before: Node, event: EventFrom<Machine> | undefined, scope: any): Node {
    const calls: Call[] = []
    const watched = {
      ...scope,
      actionExecutor: (call: Call) => calls.push(call),
      // Inspection is the one place where XState names the transitions that it took, eventless ones included.
      system: {
        ...scope.system,
        _sendInspectionEvent({ _transitions = [] }: { _transitions?: AnyTransitionDefinition[] }) {
          for (const transition of _transitions) taken.add(transition)
        },
      },
    }
    const snapshot = event
      ? machine.transition(before.snapshot, event, watched)
      : machine.getInitialSnapshot(watched, model.input)
    const state = pathOf(snapshot.value)
    const trail = event ? `${before.trail} -${event.type}-> ${state}` : state
    return { snapshot, state, trail, world: model.evolve(before, event, calls) } as Node
  }

  const logic = {
    getInitialSnapshot: (scope) => advance({ world: model.world } as Node, undefined, scope),
    transition: advance,
  } as ActorLogic<any, any>
  const graph = getAdjacencyMap(logic, {
    events: (node: Node) => model.events(node),
    stopWhen: ({ snapshot }: { snapshot: any }) => snapshot.status === 'done',
    serializeState: ({ state, snapshot, world }: any) =>
      JSON.stringify([state, model.essence(snapshot.context), world]),
  })
  const steps = adjacencyMapToArray(graph).map(
    ({ state, event, nextState }): Step<Machine, World> => ({ before: state, event, after: nextState }),
  )
  return { taken, steps, situations: Object.values(graph).map(({ state }): Node => state) }
}

/** The transitions in the machine's definition that no exploration took. */
export function untaken(
  machine: AnyStateMachine,
  ...explorations: { taken: Set<AnyTransitionDefinition> }[]
): string[] {
  return [machine.root, ...getStateNodes(machine)]
    .flatMap((node): AnyTransitionDefinition[] => [...(node.always ?? []), ...[...node.transitions.values()].flat()])
    .filter((transition) => !explorations.some(({ taken }) => taken.has(transition)))
    .map(({ source, eventType, guard }) =>
      [source.path.join('.'), eventType || 'always', guard && JSON.stringify(guard)].filter(Boolean).join(' '),
    )
}

/**
 * Returns the events that lead to the first case for which `holds` is false, or undefined if there is none. An empty
 * list of cases is reported too, because it would prove nothing.
 */
export function counterexample<Case extends { trail: string } | { after: { trail: string } }>(
  cases: Case[],
  holds: (one: Case) => unknown,
): string | undefined {
  if (cases.length === 0) return 'The rule applies nowhere.'
  const broken = cases.find((one) => !holds(one))
  return broken && ('trail' in broken ? broken.trail : broken.after.trail)
}
