import { collection } from 'holdfast'
import { linkPaging, numberedPaging, type RestOptions, readBeforeWrite, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'

const Project = Schema.Struct({ title: Schema.String })
const Task = Schema.Struct({ title: Schema.String, body: Schema.String, projectId: Schema.optional(Schema.String) })

const resource = (path: string, idField: string, options: RestOptions) =>
  rest(path, {
    idField,
    version: readBeforeWrite(),
    // Lists hide closed rows unless asked. A link to a later page has its own query.
    request: (request, { kind }) =>
      kind === 'list' && request.query ? { ...request, query: { state: 'all', ...request.query } } : request,
    // Right only if your team does not reuse titles. Milestones are searched by name; issues come newest first.
    async findCreated({ title }, get) {
      const rows: Record<string, string | number>[] = await get(path, { state: 'all', type: 'issues', name: title })
      const same = rows.filter((row) => row.title === title)
      return same.length === 1 ? same[0]?.[idField] : undefined
    },
    ...options,
  })

export const projects = collection({
  schema: codec(Project),
  remote: resource('/milestones', 'id', { paging: numberedPaging({ sizeParam: 'limit' }) }),
})

export const tasks = collection({
  schema: codec(Task),
  refs: { projectId: 'projects' },
  remote: resource('/issues', 'number', {
    paging: linkPaging({ sizeParam: 'limit', first: { type: 'issues' } }),
    fromServer: ({ title, body, milestone }) => ({ title, body, ...(milestone && { projectId: milestone.id }) }),
    // A removed field arrives as null, and Gitea spells "no milestone" as 0.
    toServer: ({ projectId, ...fields }) => ({ ...fields, milestone: projectId === null ? 0 : projectId }),
  }),
})
