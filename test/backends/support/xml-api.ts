import type { IncomingMessage, RequestListener } from 'node:http'
import { text } from 'node:stream/consumers'
import XMLBuilder from 'fast-xml-builder'
import { XMLParser } from 'fast-xml-parser'
import { type TaskTable, TITLE_REQUIRED } from './task-table.js'

type Answer = [status: number, document?: object]

const XML = 'application/xml'
const builder = new XMLBuilder({ format: true })
const parser = new XMLParser({ parseTagValue: false, trimValues: false })

const refusal = (status: number, message: string): Answer => [status, { error: { message } }]

/** Writes every other character as a reference, as many XML libraries do. */
const asAscii = (xml: string): string => xml.replace(/\P{ASCII}/gu, (character) => `&#${character.codePointAt(0)};`)

/** An API at /tasks that neither takes nor gives anything but XML. */
export function xmlApi(table: TaskTable): RequestListener {
  return async (request, response) => {
    const [status, document] = answer(table, request, await text(request))
    response.writeHead(status, { 'Content-Type': `${XML}; charset=utf-8` })
    response.end(document && `<?xml version="1.0" encoding="UTF-8"?>\n${asAscii(builder.build(document))}`)
  }
}

function answer(table: TaskTable, { method, url = '/', headers }: IncomingMessage, body: string): Answer {
  if (headers.accept !== XML) return refusal(406, 'Only XML is served.')
  if (body && headers['content-type'] !== XML) return refusal(415, 'Only XML is understood.')
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1')
  const id = pathname.split('/')[2]
  const fields = parser.parse(body).task
  if (fields?.title === '') return refusal(422, TITLE_REQUIRED)

  if (id === undefined) {
    if (method === 'POST') return [201, { task: table.add(fields) }]
    const limit = Number(searchParams.get('limit') ?? 100)
    const start = (Number(searchParams.get('page') ?? 1) - 1) * limit
    return [200, { tasks: { task: table.list().slice(start, start + limit) } }]
  }
  if (!table.get(id)) return refusal(404, 'There is no such task.')
  if (method !== 'DELETE') return [200, { task: method === 'PATCH' ? table.edit(id, fields) : table.get(id) }]
  table.remove(id)
  return [204]
}
