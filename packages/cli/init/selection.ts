import { CommandError } from '../command-error.js'
import { segmentsOf } from './collections/paths.js'
import type { CollectionPlan } from './collections/plan.js'
import { operationsOf } from './collections/resources.js'
import { normalized } from './names.js'

/** The collections that `--only` names, each by its name or its route. */
export function select(plans: CollectionPlan[], only: string[]): CollectionPlan[] {
  const routeOf = (path: string): string => segmentsOf(path).join('/')
  const picked = only.map((wanted) => {
    const found = wanted.includes('/')
      ? plans.find(({ resource }) => routeOf(resource.route.path) === routeOf(wanted))
      : (plans.find(({ resource }) => resource.name === wanted) ??
        plans.find(({ resource }) => normalized(resource.name) === normalized(wanted)))
    if (found) return found
    throw new CommandError(
      'invalid-arguments',
      `--only names "${wanted}", which is not a collection of the document. See them with --list.`,
    )
  })
  return plans.filter((plan) => picked.includes(plan))
}

/** The table that `--list` prints: each collection's name, its operations and its route. */
export function listCollections(plans: CollectionPlan[]): string {
  const rows = plans.map(({ resource }) => {
    const operations = Object.entries(operationsOf(resource)).flatMap(([name, exists]) => (exists ? [name] : []))
    return { name: resource.name, operations: operations.join(' '), path: resource.route.path }
  })
  const [nameWidth = 0, operationsWidth = 0] = (['name', 'operations'] as const).map((column) =>
    Math.max(...rows.map((row) => row[column].length)),
  )
  return rows
    .map(({ name, operations, path }) => `${name.padEnd(nameWidth)}  ${operations.padEnd(operationsWidth)}  ${path}`)
    .join('\n')
}
