import type { AnyStateMachine } from 'xstate'
import { type Chart, chartOf, labelOf } from './chart/chart.js'

const idOf = (path: string) => path.replaceAll('.', '_')

/** The arrows that the panel draws, as a Mermaid state diagram. */
export function mermaidOf(machine: AnyStateMachine): string {
  return ['stateDiagram-v2', ...linesOf(chartOf(machine))].join('\n')
}

function linesOf({ path, initial, children, arrows }: Chart): string[] {
  const anywhere = idOf(path ? `${path}.any` : 'any')
  const declare = (child: Chart) =>
    child.children.length === 0
      ? [`state "${child.name}" as ${idOf(child.path)}`]
      : [`state "${child.name}" as ${idOf(child.path)} {`, ...linesOf(child), '}']
  return [
    ...children.flatMap(declare),
    ...(arrows.some(({ from }) => from === path) ? [`state "any state" as ${anywhere}`] : []),
    ...(initial ? [`[*] --> ${idOf(initial)}`] : []),
    ...arrows.map(
      (arrow) =>
        `${arrow.from === path ? anywhere : idOf(arrow.from)} --> ${idOf(arrow.to)}: ${labelOf(arrow).join(', ')}`,
    ),
    ...children.filter(({ isFinal }) => isFinal).map((child) => `${idOf(child.path)} --> [*]`),
  ].map((line) => `  ${line}`)
}
