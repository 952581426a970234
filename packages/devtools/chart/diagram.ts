import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from 'lit-html'
import { classMap } from 'lit-html/directives/class-map.js'
import { styleMap } from 'lit-html/directives/style-map.js'
import { type Chart, isWithin, labelOf, type Rule } from './chart.js'
import { ANYWHERE, LINE_PX, type PlacedEdge, type PlacedNode, TITLE_PX } from './layout.js'

/** Below this scale the labels are too small to read, so the diagram scrolls instead. */
const MIN_SCALE = 0.8

/** What stands out in a diagram. */
export interface Emphasis {
  /** The innermost states that the machine is in. */
  live: string[]
  selected: string | undefined
  /** The transitions whose arrows are drawn heavier. */
  rules: Rule[]
  select(path: string): void
}

/** The whole machine as SVG. */
export function diagram(root: PlacedNode, emphasis: Emphasis): TemplateResult {
  const { width = 0, height = 0 } = root
  const size = { maxWidth: `${width}px`, minWidth: `${width * MIN_SCALE}px` }
  return html`
    <svg viewBox="0 0 ${width} ${height}" style=${styleMap(size)}>
      ${['head', 'heavy-head'].map(
        (id) => svg`
          <marker id=${id} markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto">
            <path d="M0 0L8 4L0 8z" />
          </marker>`,
      )}
      ${inside(root, emphasis)}
    </svg>`
}

function inside({ children = [], edges = [] }: PlacedNode, emphasis: Emphasis): SVGTemplateResult {
  return svg`
    <g aria-hidden="true">${edges.map((edge) => arrow(edge, emphasis))}</g>
    ${children.map(
      (node) => svg`
        <g transform="translate(${node.x} ${node.y})">
          ${node.state ? [box(node, node.state, emphasis), inside(node, emphasis)] : pseudostate(node)}
        </g>`,
    )}`
}

function box({ width = 0, height = 0 }: PlacedNode, state: Chart, emphasis: Emphasis): SVGTemplateResult {
  const { path, name, isFinal, children } = state
  const isLive = emphasis.live.includes(path)
  const classes = {
    state: true,
    outer: children.length > 0,
    live: isLive,
    entered: emphasis.live.some((live) => isWithin(live, path)),
    next: emphasis.rules.some(({ target }) => target === path),
  }
  const onKey = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' && event.key !== ' ') return
    event.preventDefault()
    emphasis.select(path)
  }
  return svg`
    <g class=${classMap(classes)} role="button" tabindex="0" aria-label=${path} aria-current=${isLive}
      aria-pressed=${emphasis.selected === path} @click=${() => emphasis.select(path)} @keydown=${onKey}>
      <rect class="ring" x="-4" y="-4" width=${width + 8} height=${height + 8} rx="11" />
      <rect class="face" width=${width} height=${height} rx="8" />
      ${isFinal ? svg`<rect class="final" x="3" y="3" width=${width - 6} height=${height - 6} rx="5" />` : nothing}
      ${isLive ? svg`<path class="pointer" d="M8 10l7 5l-7 5z" />` : nothing}
      <text x="19" y=${TITLE_PX / 2}>${name}</text>
    </g>`
}

function pseudostate({ id, width = 0, height = 0 }: PlacedNode): SVGTemplateResult {
  if (id.startsWith('initial:')) return svg`<circle class="initial" cx=${width / 2} cy=${height / 2} r=${width / 2} />`
  return svg`
    <g class="anywhere" aria-hidden="true">
      <rect width=${width} height=${height} rx=${height / 2} />
      <text x=${width / 2} y=${height / 2}>${ANYWHERE}</text>
    </g>`
}

function arrow({ arrow, sections = [], labels = [] }: PlacedEdge, { rules }: Emphasis): SVGTemplateResult {
  const points = sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint])
  const lines = arrow ? labelOf(arrow, rules) : []
  const heavy = rules.some((rule) => arrow?.rules.includes(rule))
  return svg`
    <g class=${classMap({ arrow: true, summary: !!arrow?.isSummary, heavy })}>
      <polyline points=${points.map(({ x, y }) => `${x},${y}`).join(' ')} marker-end="url(#${heavy ? 'heavy-head' : 'head'})" />
      ${labels.map(
        ({ x = 0, y = 0, width = 0, height = 0 }) => svg`
          <rect x=${x} y=${y} width=${width} height=${height} rx="3" />
          ${lines.map((line, index) => svg`<text x=${x + width / 2} y=${y + 1 + (index + 0.5) * LINE_PX}>${line}</text>`)}`,
      )}
    </g>`
}
