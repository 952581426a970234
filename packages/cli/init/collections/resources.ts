import type { Operation, Route } from '../document/routes.js'
import { camelCase, takeName } from '../names.js'
import { type DataType, fieldsOf } from '../schemas/data-type.js'
import { findList, type Wrapped, withoutEnvelope } from './envelopes.js'
import { isPlaceholder, patternOf, segmentsOf } from './paths.js'

/** The routes of the API that belong to one kind of row. */
export interface Resource {
  /** The collection's name, which is unique. */
  name: string
  /** The last segment of the route, such as 'tasks'. */
  noun: string
  /** Where rows are listed and created. */
  route: Route
  /** Where one row is read, updated and deleted. */
  itemRoute?: Route
  /** The routes directly below `itemRoute` that are not lists, such as /tasks/{id}/photo. */
  subroutes: Route[]
  /** The items of the list, if there is one. */
  listed?: Wrapped
  /** The row in the response for one row. */
  item?: Wrapped
  update?: { method: 'PATCH' | 'MERGE-PATCH' | 'PUT'; operation: Operation }
}

/** Finds the routes that list rows, or that create rows which can then be read. */
export function findResources(routes: Route[]): Resource[] {
  const routesByParent = new Map<string, Route[]>()
  for (const route of routes) {
    const parent = patternOf(segmentsOf(route.path).slice(0, -1))
    routesByParent.set(parent, [...(routesByParent.get(parent) ?? []), route])
  }
  const routesBelow = (segments: string[]): Route[] => routesByParent.get(patternOf(segments)) ?? []
  return withNames(routes.flatMap((route) => resourceAt(route, routesBelow) ?? []))
}

function resourceAt(route: Route, routesBelow: (segments: string[]) => Route[]): Omit<Resource, 'name'> | undefined {
  const segments = segmentsOf(route.path)
  const noun = lastSegmentOf(route)
  if (noun === '' || isPlaceholder(noun)) return undefined
  const itemRouteBelow = (list: string[]): Route | undefined =>
    routesBelow(list).find((each) => isPlaceholder(lastSegmentOf(each)))
  const rowOf = (operation: Operation | undefined): Wrapped | undefined => withoutEnvelope(operation?.response, noun)

  const nested = itemRouteBelow(segments)
  const listed = findList(route.get?.response, noun, nested !== undefined)
  // The rows of /projects/{id}/tasks may be at /tasks/{id}. If both routes exist, the nested one is used: a
  // DELETE there may only unlink the row, where one at /tasks/{id} would remove it.
  const shallow = isPlaceholder(segments.at(-2) ?? '') ? itemRouteBelow([...segments.slice(0, -3), noun]) : undefined
  const itemRoute = nested ?? (hasAllFieldsOf(rowOf(shallow?.get)?.type, listed?.type) ? shallow : undefined)
  if (!listed && !(route.post && itemRoute?.get)) return undefined

  const update = updateOf(itemRoute)
  const item = [itemRoute?.get, route.post, update?.operation].map(rowOf).find(Boolean)
  const below = itemRoute ? routesBelow(segmentsOf(itemRoute.path)) : []
  const subroutes = below.filter((each) => !findList(each.get?.response, lastSegmentOf(each), false))
  return { noun, route, itemRoute, subroutes, listed, item, update }
}

function lastSegmentOf({ path }: Route): string {
  return segmentsOf(path).at(-1) ?? ''
}

/** Which of a collection's five operations the document has. */
export function operationsOf({ listed, route, itemRoute, update }: Resource): Record<string, boolean> {
  return { list: !!listed, read: !!itemRoute?.get, create: !!route.post, update: !!update, delete: !!itemRoute?.delete }
}

/** Whether `whole` has every field of `part`, which may be a summary of it. */
function hasAllFieldsOf(whole: DataType | undefined, part: DataType | undefined): boolean {
  const names = new Set(fieldsOf(whole).map(({ name }) => name))
  return names.size > 0 && fieldsOf(part).every(({ name }) => names.has(name))
}

function updateOf({ patch, put }: Partial<Route> = {}): Resource['update'] {
  const takes = (mediaType: string): boolean => patch?.mediaTypes.includes(mediaType) ?? false
  // Holdfast sends fields, and cannot write the steps of a JSON Patch. A PUT without a body only links two rows.
  const takesSteps = takes('application/json-patch+json') && fieldsOf(patch?.body).length === 0
  if (!patch || takesSteps) return put?.mediaTypes.length ? { method: 'PUT', operation: put } : undefined
  const needsMergePatch = takes('application/merge-patch+json') && !takes('application/json')
  return { method: needsMergePatch ? 'MERGE-PATCH' : 'PATCH', operation: patch }
}

/**
 * A name is the route's last word. Where routes share that, each adds its parents: `orgsLabels` and `reposLabels`.
 * Only a route that is above all the others keeps the short name, as /tasks does beside /admin/tasks.
 */
function withNames(resources: Omit<Resource, 'name'>[]): Resource[] {
  const routes = resources.map(({ route }) => segmentsOf(route.path).filter((segment) => !isPlaceholder(segment)))
  const taken = new Set<string>()
  const named = resources.map((resource, index) => {
    const words = routes[index] ?? []
    let rivals = routes.filter((other) => other !== words)
    let length = 1
    for (; length < words.length; length++) {
      rivals = rivals.filter((other) => other.at(-length) === words.at(-length))
      const parents = words.slice(0, -length)
      if (rivals.every((other) => other.length > words.length && parents.every((word, at) => word === other[at]))) break
    }
    return { ...resource, name: takeName(taken, [camelCase(words.slice(-length).join(' ')) || 'rows']) }
  })
  return named.sort((a, b) => (a.name < b.name ? -1 : 1))
}
