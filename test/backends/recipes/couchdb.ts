import { collection, type Remote } from 'holdfast'
import { cursorPaging, etag, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'

const Project = Schema.Struct({ title: Schema.String })
const Task = Schema.Struct({ title: Schema.String, body: Schema.String, projectId: Schema.optional(Schema.String) })

const database = (path: string): Remote =>
  rest(path, {
    idField: '_id',
    ids: 'client',
    update: 'PUT',
    // gzip weakens the ETag header, but every document carries its own tag.
    version: etag({ field: '_rev' }),
    classify: ({ status }) => (status === 409 ? 'version-conflict' : undefined),
    request: (request, { kind }) =>
      kind === 'list' ? { method: 'POST', path: `${path}/_find`, body: { selector: {}, ...request.query } } : request,
    unwrap: (body, { kind }) => (kind === 'list' ? body.docs : body),
    paging: cursorPaging({ param: 'bookmark', sizeParam: 'limit', next: (body) => body.bookmark }),
    changes: {
      request: (since) => ({
        method: 'GET',
        path: `${path}/_changes`,
        query: { since, include_docs: true, limit: 200 },
      }),
      read(body) {
        const results: { id: string; doc: unknown; deleted?: true }[] = body.results
        const changes = results.filter(({ id }) => !id.startsWith('_design/'))
        return {
          items: changes.filter(({ deleted }) => !deleted).map(({ doc }) => doc),
          deleted: changes.filter(({ deleted }) => deleted).map(({ id }) => id),
          cursor: body.last_seq,
          more: body.pending > 0,
        }
      },
    },
  })

export const projects = collection({ schema: codec(Project), remote: database('/projects') })
export const tasks = collection({ schema: codec(Task), refs: { projectId: 'projects' }, remote: database('/tasks') })
