import type { Finding, Inspection, Site } from '../inspections.js'
import { type Line, SHOWN } from '../peers/queries/peer.js'

const textOf = ({ title, site, openCount }: Line): string => `${title}, ${site}: ${openCount} open`

/** The list of inspections in the DOM. */
export class ScreenList {
  readonly #list = document.body.appendChild(document.createElement('ul'))
  #onShown = (): void => {}
  lines: Line[] = []

  readonly show = (lines: Line[]): void => {
    this.lines = lines
    this.#list.replaceChildren(
      ...lines.map((line) => Object.assign(document.createElement('li'), { textContent: textOf(line) })),
    )
    // Asking for a size forces the layout.
    this.#list.getBoundingClientRect()
    this.#onShown()
  }

  /** Resolves, with the time, when lines that pass the test are next laid out. */
  shows(test: (lines: Line[]) => boolean): Promise<number> {
    return new Promise((resolve) => {
      this.#onShown = () => test(this.lines) && resolve(performance.now())
    })
  }

  /** Resolves when the list is first full. */
  filled(): Promise<number> {
    return this.shows((lines) => lines.length === SHOWN)
  }
}

/** The lines as one text, to compare. */
export function screenText(lines: Line[]): string {
  return lines.map(textOf).join('; ')
}

/** What every contender must show, worked out from the rows in plain JavaScript. */
export function expectedScreen(rows: { sites: Site[]; inspections: Inspection[]; findings: Finding[] }) {
  const shown = rows.inspections.toSorted((one, other) => one.dueAt - other.dueAt).slice(0, SHOWN)
  const openFindings = rows.findings.filter(({ open }) => open)
  return shown.map(({ id, title, siteId }) => {
    const openIds = openFindings.filter(({ inspectionId }) => inspectionId === id).map((finding) => finding.id)
    return { id, title, site: rows.sites.find((site) => site.id === siteId)!.name, openCount: openIds.length, openIds }
  })
}
