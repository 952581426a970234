import { html, type TemplateResult } from 'lit-html'
import type { DevtoolsOptions } from './options.js'

/** A table of counters for each cache, named as in its `stats()`. */
export function counters(caches: NonNullable<DevtoolsOptions['caches']>): TemplateResult[] {
  return Object.entries(caches).map(
    ([name, cache]) => html`
      <table class="counters">
        <caption>${name}</caption>
        <tbody>
          ${flatten(cache.stats()).map(
            ([counter, value]) => html`<tr><th scope="row">${counter}</th><td>${value}</td></tr>`,
          )}
        </tbody>
      </table>`,
  )
}

function flatten(stats: object, prefix = ''): [name: string, value: string][] {
  return Object.entries(stats).flatMap(([name, value]) => {
    if (value === undefined || value === null) return []
    return typeof value === 'object' ? flatten(value, `${prefix}${name}.`) : [[prefix + name, value.toLocaleString()]]
  })
}
