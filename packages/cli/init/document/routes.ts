import { LIMITS, limitExceeded } from '../limits.js'
import type { DataType } from '../schemas/data-type.js'
import { SchemaReader } from '../schemas/schema-reader.js'
import type { ApiDocument } from './api-document.js'
import { asArray, asNode, asText, isNode, type JsonNode } from './json.js'

const METHODS = ['get', 'post', 'put', 'patch', 'delete'] as const

/** A path of the API and its operations, in one form for Swagger 2 and OpenAPI 3. */
export type Route = { path: string } & { [Method in (typeof METHODS)[number]]?: Operation }

/** One method of a route. This is OpenAPI's term, and has nothing to do with an operation in the outbox. */
export interface Operation {
  id: string
  parameters: Parameter[]
  /** The media types that the request may have, in lower case. */
  mediaTypes: string[]
  /** The request's body as JSON, or else as a form. */
  body?: DataType
  /** The request's body as multipart/form-data. */
  form?: DataType
  /** The JSON of a successful response. */
  response?: DataType
  /** In lower case. */
  responseHeaders: string[]
}

export interface Parameter {
  name: string
  /** 'query', 'path' or 'header'. */
  place: string
  isRequired: boolean
  type: DataType
  schema: JsonNode
  description: string
}

export function readRoutes(document: ApiDocument): Route[] {
  const schemas = new SchemaReader(document)
  const paths = Object.entries(asNode(document.resolve(document.root.paths))).filter(([path]) => path.startsWith('/'))
  if (paths.length > LIMITS.routes) throw limitExceeded(`The document has more than ${LIMITS.routes} routes.`)

  return paths.map(([path, value]) => {
    const item = document.resolve(value)
    const route: Route = { path }
    for (const method of METHODS) {
      if (isNode(item[method])) route[method] = readOperation(document, schemas, item[method], item)
    }
    return route
  })
}

function readOperation(document: ApiDocument, schemas: SchemaReader, operation: JsonNode, item: JsonNode): Operation {
  const declared = [...asArray(item.parameters), ...asArray(operation.parameters)].map((each) => document.resolve(each))
  // An operation's parameter replaces the route's parameter of the same name and place.
  const parameters = [...new Map(declared.map((each) => [`${asText(each.in)} ${asText(each.name)}`, each])).values()]
  const bodies = document.isSwagger2
    ? swaggerBodies(parameters, operation.consumes ?? document.root.consumes)
    : schemasByMediaType(document.resolve(operation.requestBody))

  const successes = Object.entries(asNode(operation.responses))
    .filter(([status]) => status.startsWith('2'))
    .map(([, response]) => document.resolve(response))
  const responses = successes.length > 0 ? successes : [document.resolve(asNode(operation.responses).default)]
  const answer = responses.map((each) => each.schema ?? jsonIn(schemasByMediaType(each))).find(isNode)
  const read = (schema: unknown): DataType | undefined => (isNode(schema) ? schemas.read(schema) : undefined)
  const form = bodies.get('multipart/form-data')

  return {
    id: asText(operation.operationId) ?? '',
    parameters: parameters
      .filter((each) => each.in !== 'body' && each.in !== 'formData')
      .map((each) => {
        // In Swagger 2, a parameter is its own schema.
        const schema = document.resolve(each.schema ?? each)
        const [name = '', place = ''] = [asText(each.name), asText(each.in)]
        const description = asText(each.description) ?? asText(schema.description) ?? ''
        return { name, place, isRequired: each.required === true, type: schemas.read(schema), schema, description }
      }),
    mediaTypes: [...bodies.keys()],
    body: read(jsonIn(bodies) ?? form ?? bodies.get('application/x-www-form-urlencoded')),
    form: read(form),
    response: read(answer),
    responseHeaders: responses.flatMap((each) => Object.keys(asNode(each.headers))).map((name) => name.toLowerCase()),
  }
}

function schemasByMediaType({ content }: JsonNode): Map<string, unknown> {
  return new Map(Object.entries(asNode(content)).map(([type, media]) => [plainMediaType(type), asNode(media).schema]))
}

function swaggerBodies(parameters: JsonNode[], consumes: unknown): Map<string, unknown> {
  const body = parameters.find((each) => each.in === 'body')
  const mediaTypes = asArray(consumes).map((type) => plainMediaType(asText(type) ?? ''))
  if (body)
    return new Map((mediaTypes.length > 0 ? mediaTypes : ['application/json']).map((type) => [type, body.schema]))

  const fields = parameters.filter((each) => each.in === 'formData' && asText(each.name))
  const form = {
    properties: Object.fromEntries(fields.map((each) => [each.name, each])),
    required: fields.filter((each) => each.required === true).map((each) => each.name),
  }
  return new Map(fields.length > 0 ? [['multipart/form-data', form]] : [])
}

function plainMediaType(type: string): string {
  return type.replace(/;.*/s, '').trim().toLowerCase()
}

/** Spring declares its JSON under the wildcard. A JSON Patch is a list of steps, and says nothing of a row's fields. */
function jsonIn(schemas: Map<string, unknown>): unknown {
  const other = [...schemas.keys()].find((type) => /[/+]json$|^\*\/\*$/.test(type) && !type.includes('json-patch'))
  return schemas.get('application/json') ?? (other && schemas.get(other))
}
