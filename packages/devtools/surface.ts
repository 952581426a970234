import { render, type TemplateResult } from 'lit-html'

// The colours follow the page's `color-scheme`, which a shadow root inherits.
const THEME = `
:host {
  --paper: light-dark(#ffffff, #15181e);
  --shade: light-dark(#f3f5f8, #1e232b);
  --ink: light-dark(#1a202b, #e7eaf0);
  --faint: light-dark(#535d6d, #a5aebd);
  --rule: light-dark(#d5dae2, #363e4b);
  --line: light-dark(#7b8596, #7f8a9c);
  --accent: light-dark(#1c55c7, #8fb6ff);
  --wash: light-dark(#e9f0fe, #1b2942);
  --warning: light-dark(#8a4b00, #f3bd6b);
  --danger: light-dark(#b3261e, #ffa39b);
  --mono: ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace;
  display: block;
  container-type: inline-size;
  background: var(--paper);
  color: var(--ink);
  font: 13px/1.45 system-ui, sans-serif;
  text-align: start;
  overflow-wrap: anywhere;
}
* { box-sizing: border-box; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
p, ol, ul, dl, dd, pre { margin: 0; padding: 0; }
ol, ul { list-style: none; }
code, pre, textarea { font: 12px/1.45 var(--mono); }
button, input { font: inherit; }
button {
  min-height: 28px; padding: 2px 10px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--paper); color: inherit; cursor: pointer;
}
button:hover { background: var(--wash); }
table { width: 100%; border-collapse: collapse; }
caption { padding: 4px 0; font-weight: 600; text-align: start; }
th, td { padding: 3px 8px 3px 0; border-top: 1px solid var(--rule); text-align: start; vertical-align: top; }
th { color: var(--faint); font-weight: 400; }
.faint { color: var(--faint); }
.problem { color: var(--danger); }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px; }
.stack { display: grid; grid-template-columns: minmax(0, 1fr); gap: 8px; }
`

/** A place on the page that the page's own styles do not reach. */
export interface Surface {
  root: ShadowRoot
  draw(view: TemplateResult): void
  remove(): void
}

/** Appends a surface to `target`. Its styles are constructed, so they need no `unsafe-inline`. */
export function createSurface(target: Element, tag: string, styles: string): Surface {
  const host = document.createElement(tag)
  const root = host.attachShadow({ mode: 'open' })
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(THEME + styles)
  root.adoptedStyleSheets = [sheet]
  target.append(host)
  return { root, draw: (view) => void render(view, root), remove: () => host.remove() }
}
