import type { CollectionPlan } from '../collections/plan.js'
import { operationsOf, type Resource } from '../collections/resources.js'
import { normalized } from '../names.js'
import { lineComment, shellUrl } from './syntax.js'

/** The command that finds out what the document cannot prove. */
export function probeCommand({ path }: CollectionPlan, baseUrl: string): string {
  return `npx holdfast probe ${shellUrl(baseUrl + path)}`
}

/** The comment above a collection: the operations that it lacks, and what the user has to check. */
export function commentOnCollection({ resource, todos }: CollectionPlan): string[] {
  const missing = Object.entries(operationsOf(resource)).flatMap(([name, exists]) => (exists ? [] : [name]))
  const lacks = `The document has no route to ${new Intl.ListFormat('en', { type: 'disjunction' }).format(missing)} a row.`
  return [...(missing.length > 0 ? [lacks] : []), ...todos.map((todo) => `TODO: ${todo}`)].map(lineComment)
}

/** The comment above a remote. A wrong `idempotency`, `version` or `ids` loses data, so the command sets none of them. */
export function commentOnSafety(plan: CollectionPlan, baseUrl: string): string[] {
  const hints = safetyHints(
    plan.resource,
    plan.fields.map(({ name }) => name),
  )
  return [
    ...(hints.length > 0
      ? [lineComment(`The document mentions ${hints.join(' and ')}, which does not prove that the server honours it.`)]
      : []),
    '// Idempotency keys, versions and client ids are not set. To find out what the server supports, run:',
    `//   ${probeCommand(plan, baseUrl)}`,
  ]
}

function safetyHints({ route, itemRoute, update }: Resource, fields: string[]): string[] {
  const operations = [route.post, itemRoute?.get, update?.operation, itemRoute?.delete]
  const headers = operations.flatMap((operation) => [
    ...(operation?.parameters ?? []).filter(({ place }) => place === 'header').map(({ name }) => normalized(name)),
    ...(operation?.responseHeaders ?? []),
  ])
  const version = fields.find((name) =>
    ['version', 'lockversion', 'rowversion', 'revision', 'rev', 'etag'].includes(normalized(name)),
  )
  return [
    headers.some((name) => name.endsWith('idempotencykey')) && 'an idempotency key',
    headers.some((name) => name === 'etag' || name === 'ifmatch') && 'an ETag',
    version && `a field "${version}"`,
  ].filter((hint) => typeof hint === 'string')
}
