import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition, StateValue } from 'xstate'

/** One transition of a machine. A state is named by its path, such as `pending.ready`; the machine's is empty. */
export interface Rule {
  source: string
  /** Absent for a transition that needs no event. */
  event?: string
  guard?: string
  /** Absent if the machine stays where it is. */
  target?: string
  actions: string[]
}

/** All the transitions that lead from one box to another beside it. */
export interface Arrow {
  /** A child's path, or the path of the state that holds the arrow, for a transition that applies anywhere in it. */
  from: string
  to: string
  /** Some of its transitions start or end deeper than the arrow does. */
  isSummary: boolean
  rules: Rule[]
}

/** A state as it is drawn, with what is inside it. */
export interface Chart {
  path: string
  name: string
  description?: string
  isFinal: boolean
  initial?: string
  rules: Rule[]
  children: Chart[]
  arrows: Arrow[]
}

const MAX_LABEL_LINES = 3

/**
 * Reads a machine's definition. No arrow crosses the border of a nested state: such a transition joins the
 * arrow between the outer states, which leaves the outbox item with fewer than half as many arrows to follow.
 */
export function chartOf({ root }: AnyStateMachine): Chart {
  const everyRule = (node: AnyStateNode): Rule[] => [...rulesOf(node), ...childrenOf(node).flatMap(everyRule)]
  const rules = everyRule(root)
  const describe = (node: AnyStateNode): Chart => ({
    path: pathOf(node),
    name: node.key,
    description: node.description,
    isFinal: node.type === 'final',
    initial: node.type === 'compound' ? node.initial.target.map(pathOf)[0] : undefined,
    rules: rules.filter(({ source }) => source === pathOf(node)),
    children: childrenOf(node).map(describe),
    arrows: arrowsIn(node, rules),
  })
  return describe(root)
}

/** A state and every state inside it, outermost first. */
export function statesOf(chart: Chart): Chart[] {
  return [chart, ...chart.children.flatMap(statesOf)]
}

/** Whether `path` is the state `outer`, or a state inside it. */
export function isWithin(path: string, outer: string): boolean {
  return outer === '' || path === outer || path.startsWith(`${outer}.`)
}

/** The paths of the innermost states of a state value. */
export function pathsOf(value: StateValue = {}): string[] {
  if (typeof value === 'string') return [value]
  return Object.entries(value).flatMap(([key, inner]) => {
    const paths = pathsOf(inner)
    return paths.length > 0 ? paths.map((path) => `${key}.${path}`) : [key]
  })
}

const pathOf = (node: AnyStateNode): string => node.path.join('.')
const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states)

function rulesOf(node: AnyStateNode): Rule[] {
  const transitions: AnyTransitionDefinition[] = [...(node.always ?? []), ...[...node.transitions.values()].flat()]
  return transitions.flatMap(({ eventType, guard, target, actions }) =>
    (target?.map(pathOf) ?? [undefined]).map((path) => ({
      source: pathOf(node),
      event: eventType || undefined,
      guard: guard && nameOf(guard),
      target: path,
      actions: actions.map(nameOf),
    })),
  )
}

function nameOf(step: unknown): string {
  if (typeof step === 'string') return step
  const { type = 'inline', params } = step as { type?: string; params?: unknown }
  return typeof params === 'object' && params ? `${type}(${Object.values(params).join(', ')})` : type
}

function arrowsIn(node: AnyStateNode, rules: Rule[]): Arrow[] {
  const children = childrenOf(node).map(pathOf)
  const startsAt = ({ source }: Rule, from: string): boolean =>
    from === pathOf(node) ? source === from : isWithin(source, from)

  return [pathOf(node), ...children].flatMap((from) =>
    children.flatMap((to) => {
      const joined = rules.filter((rule) => startsAt(rule, from) && isWithin(rule.target ?? '', to))
      if (from === to || joined.length === 0) return []
      const isSummary = joined.some(({ source, target }) => source !== from || target !== to)
      return { from, to, isSummary, rules: joined }
    }),
  )
}

/** The lines of an arrow's label. There is room for few, so the events of the `favoured` transitions come first. */
export function labelOf({ rules }: Arrow, favoured: Rule[] = []): string[] {
  const events = [...rules.filter((rule) => favoured.includes(rule)), ...rules].flatMap(({ event }) => event ?? [])
  const conditions = rules.flatMap(({ event, guard }) => (event ? [] : guard ? `[${guard}]` : 'always'))
  const lines = [...new Set([...events, ...conditions])]
  if (lines.length <= MAX_LABEL_LINES) return lines
  return [...lines.slice(0, MAX_LABEL_LINES - 1), `+${lines.length - MAX_LABEL_LINES + 1} more`]
}
