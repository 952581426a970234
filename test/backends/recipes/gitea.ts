import { collection } from 'holdfast'
import { linkPaging, numberedPaging, readBeforeWrite, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'

const Project = Schema.Struct({ title: Schema.String })
const Task = Schema.Struct({ title: Schema.String, body: Schema.String, projectId: Schema.optional(Schema.String) })

export const projects = collection({
  schema: codec(Project),
  remote: rest('/milestones', {
    version: readBeforeWrite(),
    paging: numberedPaging({ sizeParam: 'limit' }),
    // Lists hide closed rows unless asked.
    request: (request, { kind }) =>
      kind === 'list' ? { ...request, query: { state: 'all', ...request.query } } : request,
    // Right only if your team never gives two milestones one title.
    async findCreated({ title }, get) {
      const similar: { id: number; title: string }[] = await get('/milestones', { state: 'all', name: title })
      const same = similar.filter((milestone) => milestone.title === title)
      return same.length === 1 ? same[0]?.id : undefined
    },
  }),
})

export const tasks = collection({
  schema: codec(Task),
  refs: { projectId: 'projects' },
  remote: rest('/issues', {
    idField: 'number',
    version: readBeforeWrite(),
    paging: linkPaging({ sizeParam: 'limit', first: { state: 'all', type: 'issues' } }),
    fromServer: ({ title, body, milestone }) => ({ title, body, ...(milestone && { projectId: milestone.id }) }),
    // A removed field arrives as null, and Gitea spells "no milestone" as 0.
    toServer: ({ projectId, ...fields }) => ({ ...fields, milestone: projectId === null ? 0 : projectId }),
  }),
})
