import type { Operation, Route } from '../document/routes.js'
import { camelCase, normalized, wordsOf } from '../names.js'
import { type DataType, elementOf, type Field, fieldNamed, fieldsOf, scalarOf } from '../schemas/data-type.js'
import { isPlaceholder, segmentsOf } from './paths.js'
import type { CollectionPlan, FilePlan } from './plan.js'

const FILE_WORDS =
  /^(photo|image|picture|avatar|logo|icon|thumbnail|cover|file|attachment|document|upload|scan|receipt|signature|pdf|video|audio)\d*$/

const isBinary = (type: DataType | undefined): boolean => scalarOf(type)?.format === 'binary'

/** Finds the row's files, and takes them out of its schema. `returned` are the fields of the server's item. */
export function planFiles(plan: CollectionPlan, returned: Field[]): void {
  const uploads = plan.resource.subroutes.flatMap((route) => uploadAt(route, returned) ?? [])
  for (const file of [...filesInForm(plan), ...uploads]) {
    if (plan.files.some(({ name }) => name === file.name)) continue
    const url = urlFieldOf(file.name, returned)
    plan.files.push({ ...file, urlField: url?.name === file.name ? undefined : url?.name })
    plan.fields = plan.fields.filter(({ name }) => name !== file.name)
    if (!url) plan.todos.push(`No field seems to hold the URL of the file "${file.name}". Add url to its options.`)
  }
}

function urlFieldOf(name: string, returned: Field[]): Field | undefined {
  return fieldNamed(returned, name) ?? returned.find((field) => normalized(field.name) === `${normalized(name)}url`)
}

/** The files that a create or an update takes in its own form. */
function filesInForm(plan: CollectionPlan): FilePlan[] {
  const { route, update } = plan.resource
  const all = [route.post, update?.operation].flatMap((operation) => fieldsOf(operation?.form))
  const parts = [...new Map(all.filter((part) => !part.isReadOnly).map((part) => [part.name, part])).values()]

  for (const { name } of parts.filter(({ type }) => isBinary(elementOf(type)))) {
    plan.todos.push(`"${name}" takes several files, and holdfast keeps one file under each name. It is left out.`)
    plan.fields = plan.fields.filter((field) => field.name !== name)
  }
  return parts
    .filter((part) => isBinary(part.type) || (plan.isDjango && isDjangoFile(part, plan)))
    .map(({ name }) => ({ name }))
}

/**
 * Unless COMPONENT_SPLIT_REQUEST is set, drf-spectacular describes a FileField as a URL. A model's URLField has a
 * maximum length, but a hyperlinked relation has none either, so the name has to decide.
 */
function isDjangoFile({ name, type }: Field, plan: CollectionPlan): boolean {
  const scalar = scalarOf(type)
  if (scalar?.format !== 'uri' || scalar.hasMaxLength) return false
  if (FILE_WORDS.test(wordsOf(name).at(-1) ?? '')) return true
  plan.todos.push(
    `"${name}" is a URL or a file. If it is a file, set COMPONENT_SPLIT_REQUEST in SPECTACULAR_SETTINGS and run init again.`,
  )
  return false
}

/** A file that has a route of its own, such as PUT /tasks/{id}/photo. */
function uploadAt(route: Route, returned: Field[]): FilePlan | undefined {
  const segments = segmentsOf(route.path)
  const operation = route.put ?? route.post
  // The function that makes the request gets the row's id, and none of its fields.
  if (!operation || segments.filter(isPlaceholder).length > 1) return undefined
  const parts = fieldsOf(operation.form).filter(({ type }) => isBinary(type))
  if (parts.length !== 1 && !takesRawFile(operation)) return undefined

  const words = wordsOf(segments.at(-1) ?? '').filter((word) => word !== 'upload')
  const names = [words.join('_'), camelCase(words.join(' '))].filter(Boolean)
  const [part] = parts
  const name = names.find((each) => fieldNamed(returned, each)) ?? names.at(-1) ?? part?.name ?? 'file'
  return {
    name,
    upload: { method: route.put ? 'PUT' : 'POST', path: route.path, part: part?.name, canRemove: !!route.delete },
  }
}

function takesRawFile({ mediaTypes }: Operation): boolean {
  return (
    mediaTypes.length > 0 &&
    mediaTypes.every((type) => /^(image|video|audio)\/|^application\/(octet-stream|pdf)$/.test(type))
  )
}
