// A write with a file is sent as a form, in which every value is text. `holdfast/files` names a nested field `a[b]`, repeats
// the name for an array of plain values, numbers an array of objects, and leaves out null. These functions reshape a body
// so that those rules give the form that each framework reads.

type Fields = Record<string, unknown>

const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null

/** Django REST Framework reads `address.city` and `items[0]name` for a nested serializer, and JSON text for a JSONField. */
export function djangoForm(body: unknown): Fields {
  const entries = (value: unknown, prefix: string): [string, unknown][] =>
    Object.entries(value as Fields).flatMap(([key, each]): [string, unknown][] => {
      const name = prefix + key
      if (!isObject(each) || (Array.isArray(each) && !each.some(isObject))) return [[name, each === null ? '' : each]]
      const nested = Array.isArray(each)
        ? each.flatMap((element, index) => (isObject(element) ? entries(element, `${name}[${index}]`) : []))
        : entries(each, `${name}.`)
      // Only the server knows which kind of field this is, and each kind ignores the other's parts.
      return [[name, JSON.stringify(each)], ...nested]
    })
  return Object.fromEntries(entries(body, ''))
}

/** Rack reads an array only from names with `[]`. With numbers in the brackets it would make a hash. */
export function railsForm(body: unknown): unknown {
  if (Array.isArray(body)) return body.map(railsForm)
  if (!isObject(body)) return body
  return Object.fromEntries(
    Object.entries(body).map(([key, value]) => [Array.isArray(value) ? `${key}[]` : key, railsForm(value)]),
  )
}

/** PHP needs brackets for every array. Laravel's `boolean` rule takes 1 and 0, and it turns empty text into null. */
export function laravelForm(body: unknown): unknown {
  if (typeof body === 'boolean') return Number(body)
  if (!isObject(body)) return body === null ? '' : body
  // This turns an array into an object whose keys are the indexes.
  return Object.fromEntries(Object.entries(body).map(([key, value]) => [key, laravelForm(value)]))
}
