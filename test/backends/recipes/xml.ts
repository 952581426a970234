import XMLBuilder from 'fast-xml-builder'
import { XMLParser } from 'fast-xml-parser'
import { collection } from 'holdfast'
import { numberedPaging, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'

const Task = Schema.Struct({ title: Schema.String, body: Schema.String })

const builder = new XMLBuilder()
const parser = new XMLParser({
  // Text stays as it was written, so the title "007" does not become a number.
  parseTagValue: false,
  trimValues: false,
  // Without this, a character reference such as &#233; is not decoded.
  htmlEntities: true,
  // A page with one task is still a list.
  isArray: (_name, path) => path === 'tasks.task',
})

export const tasks = collection({
  schema: codec(Task),
  remote: rest('/tasks', {
    paging: numberedPaging({ sizeParam: 'limit' }),
    request: ({ body, headers, ...request }) => ({
      ...request,
      headers: { ...headers, Accept: 'application/xml', ...(!!body && { 'Content-Type': 'application/xml' }) },
      body: body && builder.build({ task: body }),
    }),
    unwrap(xml, { kind }) {
      const { task, tasks } = parser.parse(xml)
      return kind === 'list' ? (tasks.task ?? []) : task
    },
    errors: (xml) => ({ message: parser.parse(xml).error?.message }),
  }),
})
