import type { SyncEvent } from 'holdfast'
import { html, type TemplateResult } from 'lit-html'
import { repeat } from 'lit-html/directives/repeat.js'
import { pathsOf } from '../chart/chart.js'
import { titleOf } from './format.js'

/** The client's events, newest first. */
export function timeline(events: SyncEvent[]): TemplateResult {
  if (events.length === 0) return html`<p class="faint">Nothing has happened since the panel was mounted.</p>`
  const line = (event: SyncEvent): TemplateResult => html`
    <li>
      <span class="faint">${new Date(event.at).toLocaleTimeString([], { hourCycle: 'h23' })}</span>
      <span><strong>${event.type}</strong> ${detailsOf(event)}</span>
    </li>`
  return html`<ol class="timeline" tabindex="0" aria-label="Events">${repeat(events, (event) => event, line)}</ol>`
}

function detailsOf(event: SyncEvent): string {
  const isOfOperation = 'operationId' in event
  const told = ['type', 'at', 'state', ...(isOfOperation ? ['operationId', 'collection', 'kind', 'key'] : [])]
  const others = Object.entries(event).filter(([name, value]) => !told.includes(name) && value !== undefined)
  return [
    ...(isOfOperation ? [titleOf(event, event.operationId)] : []),
    ...('state' in event ? [`→ ${pathsOf(event.state)}`] : []),
    ...others.map(([name, value]) => `${name}=${typeof value === 'number' ? Math.round(value) : value}`),
  ].join(' ')
}
