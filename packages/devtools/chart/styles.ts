/** The statechart's CSS. The font sizes are the ones that the layout reckons with. */
export const CHART_STYLES = `
.scroller { max-height: var(--holdfast-diagram-height, 70vh); overflow: auto; border: 1px solid var(--rule); border-radius: 8px; }
svg { display: block; width: 100%; margin: auto; font-family: var(--mono); }
text { fill: var(--ink); dominant-baseline: central; }
caption p { font-weight: 400; }
@container (width < 480px) {
  thead { display: none; }
  tr { display: flex; flex-wrap: wrap; padding: 3px 0; border-top: 1px solid var(--rule); }
  td { padding-block: 0; border: 0; }
  td:nth-child(2)::before { content: "→ "; }
  td:nth-child(3) { flex-basis: 100%; }
}

.state { font-size: 13px; cursor: pointer; outline: none; }
.face { fill: var(--shade); stroke: var(--line); }
.final, .ring { fill: none; }
.final { stroke: var(--line); }
.outer .face { fill: var(--paper); }
.outer text, .live text { font-weight: 700; }
.state:hover:not(.outer, .live) .face, .next:not(.outer) .face { fill: var(--wash); stroke: var(--accent); }
.entered .face { stroke: var(--accent); stroke-width: 2; }
.live:not(.outer) { --ink: var(--paper); --line: var(--paper); }
.live:not(.outer) .face { fill: var(--accent); }
.pointer, .initial { fill: var(--ink); }
[aria-pressed="true"] .ring { stroke: var(--accent); stroke-width: 1.5; stroke-dasharray: 3 2; }
.state:focus-visible .ring { stroke: var(--warning); stroke-width: 3; stroke-dasharray: none; }

.anywhere rect { fill: none; stroke: var(--line); stroke-dasharray: 2 2; }
.anywhere text, .arrow text { fill: var(--faint); font-size: 11px; text-anchor: middle; }
.arrow { pointer-events: none; }
.arrow polyline { fill: none; stroke: var(--line); stroke-linejoin: round; }
.arrow rect { fill: var(--paper); }
.summary polyline { stroke-dasharray: 5 3; }
.heavy polyline { stroke: var(--accent); stroke-width: 2; }
.heavy text { fill: var(--accent); font-weight: 700; }
#head { fill: var(--line); }
#heavy-head { fill: var(--accent); }
`
