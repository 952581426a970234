// The parts from which the tests build their OpenAPI documents.

export const string = { type: 'string' }
export const integer = { type: 'integer' }
export const id = { type: 'integer', readOnly: true }

export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` })
export const array = (items: object) => ({ type: 'array', items })
export const object = (properties: object, ...required: string[]) => ({ type: 'object', properties, required })
export const query = (name: string, schema: object = integer) => ({ name, in: 'query', schema })

export const json = (schema: object) => ({ content: { 'application/json': { schema } } })
export const returns = (schema: object) => ({ responses: { 200: json(schema) } })

interface Differences {
  /** The body of a create and of an update. Default: the row. */
  input?: object
  /** Replaces parts of the list's operation. */
  list?: object
  /** Replaces parts of the create's operation. */
  create?: object
  itemPath?: string
}

/** The two routes of a resource with all five operations. */
export function resource(
  path: string,
  row: object,
  { input = row, list, create, itemPath = `${path}/{id}` }: Differences = {},
) {
  const write = { requestBody: json(input), ...returns(row) }
  return {
    [path]: { get: { ...returns(array(row)), ...list }, post: { ...write, ...create } },
    [itemPath]: { get: returns(row), patch: write, delete: {} },
  }
}

export const openApi = (paths: object, schemas: object = {}) => ({ openapi: '3.0.3', paths, components: { schemas } })

export const task = object({ id, title: string }, 'id', 'title')
export const tasksDocument = openApi(resource('/tasks', task))
