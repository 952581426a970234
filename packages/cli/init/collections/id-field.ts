import { isPluralOf, normalized, wordsOf } from '../names.js'
import { type Field, jsonTypeOf, scalarOf } from '../schemas/data-type.js'
import { segmentsOf } from './paths.js'
import type { Resource } from './resources.js'

/** What the name of a route's parameter stands for, if no field has that very name. */
const SYNONYMS = new Map([
  ['pk', 'id'],
  ['index', 'number'],
])
const USUAL_IDS = ['id', 'uuid', 'slug', 'key', 'code', 'username', 'login', 'name']

/** Finds the field whose value goes into the URL of one row. It is a guess if no field's name matches the parameter. */
export function findIdField(
  { noun, itemRoute }: Resource,
  all: Field[],
): { field: Field; isGuess: boolean } | undefined {
  const fields = all.filter(({ type }) => ['string', 'number', 'number string', 'unknown'].includes(jsonTypeOf(type)))
  const named = (name: string | undefined): Field | undefined =>
    fields.find((field) => field.name === name) ??
    fields.find((field) => normalized(field.name) === normalized(name ?? '?'))
  const ownId = fields.find(
    ({ name }) => wordsOf(name).at(-1) === 'id' && isPluralOf(noun, wordsOf(name).slice(0, -1).join('')),
  )
  if (!itemRoute) {
    const field = named('id') ?? ownId ?? named('uuid')
    return field && { field, isGuess: false }
  }

  const name = segmentsOf(itemRoute.path).at(-1)?.slice(1, -1) ?? ''
  // In {task_id} or {issueNumber}, the last word names the field.
  const lastWord = wordsOf(name).at(-1) ?? ''
  const field =
    named(name) ?? named(lastWord) ?? named(SYNONYMS.get(lastWord)) ?? (lastWord === 'id' ? ownId : undefined)
  if (field) return { field, isGuess: false }

  const { get, patch, put, delete: remove } = itemRoute
  const parameter = (get ?? patch ?? put ?? remove)?.parameters.find(
    (each) => each.place === 'path' && each.name === name,
  )
  const fits = (each: Field | undefined): boolean =>
    !!each && (!scalarOf(parameter?.type) || jsonTypeOf(each.type) === jsonTypeOf(parameter?.type))
  const guess = USUAL_IDS.map(named).find(fits) ?? named('id')
  return guess && { field: guess, isGuess: true }
}
