import type { ELK, ElkExtendedEdge, ElkLabel, ElkNode } from 'elkjs/lib/elk-api.js'
import { type Arrow, type Chart, labelOf } from './chart.js'

/** Text is set in a monospace font, so its width is known without measuring. */
const CHARACTER_EM = 0.61
const NAME_PX = 13
const LABEL_PX = 11

/** The height of one line of an arrow's label. */
export const LINE_PX = 14
/** The height of a state's name, and so of a state with nothing inside. */
export const TITLE_PX = 30
/** What the box says that stands for "wherever the machine is in this state". */
export const ANYWHERE = 'any state'

/** Every position is relative to the state that holds the thing. */
export interface PlacedNode extends ElkNode {
  /** Absent on the initial dot and on the "any state" box. */
  state?: Chart
  children?: PlacedNode[]
  edges?: PlacedEdge[]
}

/** A routed arrow. */
export interface PlacedEdge extends ElkExtendedEdge {
  /** Absent on the edge from the initial dot. */
  arrow?: Arrow
}

const OPTIONS = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.edgeRouting': 'ORTHOGONAL',
  'elk.layered.cycleBreaking.strategy': 'MODEL_ORDER',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
  'elk.layered.thoroughness': '30',
  'elk.layered.spacing.nodeNodeBetweenLayers': '10',
  'elk.layered.spacing.edgeNodeBetweenLayers': '12',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '7',
  'elk.spacing.nodeNode': '16',
  'elk.spacing.edgeNode': '12',
  'elk.spacing.edgeEdge': '8',
}

const NESTED_OPTIONS = { 'elk.padding': `[top=${TITLE_PX},left=12,bottom=12,right=12]` }
const ROOT_OPTIONS = { 'elk.padding': '[top=8,left=6,bottom=6,right=6]', 'elk.separateConnectedComponents': 'false' }

/** Places the states, arrows and labels. elkjs is large, so it is fetched only now. */
export async function layOut(chart: Chart): Promise<PlacedNode> {
  // elkjs is CommonJS, but its types describe an ES module.
  const { default: Elk } = (await import('elkjs/lib/elk.bundled.js')) as unknown as { default: new () => ELK }
  return (await new Elk().layout(nodeOf(chart))) as PlacedNode
}

const widthOf = (text: string, fontPx: number): number => Math.ceil(text.length * fontPx * CHARACTER_EM)

function nodeOf(state: Chart): PlacedNode {
  const { path, name, initial, arrows, children } = state
  const id = `state:${path}`
  if (children.length === 0) return { id, state, width: widthOf(name, NAME_PX) + 36, height: TITLE_PX }

  const dot = { id: `initial:${path}`, width: 10, height: 10 }
  const anywhere = { id: `anywhere:${path}`, width: widthOf(ANYWHERE, LABEL_PX) + 16, height: 22 }
  const edgeOf = (arrow: Arrow): PlacedEdge => ({
    id: `${arrow.from}>${arrow.to}`,
    arrow,
    sources: [arrow.from === path ? anywhere.id : `state:${arrow.from}`],
    targets: [`state:${arrow.to}`],
    labels: [roomForLabel(arrow)],
  })
  return {
    id,
    state,
    layoutOptions: { ...OPTIONS, ...(path ? NESTED_OPTIONS : ROOT_OPTIONS) },
    children: [
      ...(initial ? [dot] : []),
      ...(arrows.some(({ from }) => from === path) ? [anywhere] : []),
      ...children.map(nodeOf),
    ],
    edges: [
      ...(initial ? [{ id: `>${initial}`, sources: [dot.id], targets: [`state:${initial}`] }] : []),
      ...arrows.map(edgeOf),
    ],
  }
}

function roomForLabel(arrow: Arrow): ElkLabel {
  const lines = labelOf(arrow)
  const possibleLines = [...lines, ...arrow.rules.flatMap(({ event }) => event ?? [])]
  return {
    text: lines.join(),
    width: Math.max(...possibleLines.map((line) => widthOf(line, LABEL_PX))) + 6,
    height: lines.length * LINE_PX + 2,
    layoutOptions: { 'elk.edgeLabels.inline': 'true' },
  }
}
