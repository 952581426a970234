import { collection } from 'holdfast'
import { rails } from 'holdfast/presets'
import { z } from 'zod'

const Named = z.object({ title: z.string() })
const Task = Named.extend({ body: z.string().nullish(), project_id: z.string().nullish(), tag_ids: z.string().array() })

export const projects = collection({ schema: Named, remote: rails('/projects') })
export const tags = collection({ schema: Named, remote: rails('/tags') })
export const tasks = collection({
  schema: Task,
  refs: { project_id: { to: 'projects', onDelete: 'cascade' }, tag_ids: { to: 'tags', onDelete: 'clear' } },
  merge: { tag_ids: 'set' },
  remote: rails('/tasks'),
})
