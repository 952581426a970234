import { collection, type Remote } from 'holdfast'
import { linkPaging, readBeforeWrite, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'

const Project = Schema.Struct({ title: Schema.String })
const Task = Schema.Struct({ title: Schema.String, body: Schema.String, projectId: Schema.optional(Schema.String) })

const resource = (path: string): Remote =>
  rest(path, {
    // With an id of ours, a create whose response was lost can be looked up.
    ids: 'client',
    // The ETags are weak, and If-Match is ignored.
    version: readBeforeWrite(),
    paging: linkPaging({ sizeParam: '_limit', first: { _page: 1 } }),
  })

export const projects = collection({ schema: codec(Project), remote: resource('/projects') })
export const tasks = collection({ schema: codec(Task), refs: { projectId: 'projects' }, remote: resource('/tasks') })
