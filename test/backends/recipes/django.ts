import { collection } from 'holdfast'
import { django } from 'holdfast/presets'
import { z } from 'zod'

const Named = z.object({ title: z.string() })
const Task = Named.extend({ body: z.string(), project: z.string().nullable(), tags: z.string().array() })

export const projects = collection({ schema: Named, remote: django('/projects') })
export const tags = collection({ schema: Named, remote: django('/tags') })
export const tasks = collection({
  schema: Task,
  refs: { project: { to: 'projects', onDelete: 'cascade' }, tags: { to: 'tags', onDelete: 'clear' } },
  merge: { tags: 'set' },
  remote: django('/tasks'),
})
