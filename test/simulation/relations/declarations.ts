import type { Links } from '../item.js'

/** What the app declares for tasks in a seed with relations. `server-rules.ts` makes the server behave to match. */
export const TASK_RELATIONS = {
  refs: {
    projectId: { to: 'projects', onDelete: 'cascade' },
    parentId: { to: 'tasks', onDelete: 'cascade' },
    labelIds: { to: 'labels', onDelete: 'clear' },
    'cover.labelId': { to: 'labels', onDelete: 'clear' },
    'lines.*.labelId': { to: 'labels', onDelete: 'clear' },
  },
  merge: { labelIds: 'set', watchers: 'set', prefs: 'deep' },
}

/** Every reference in a row or in a request's body, with the collection that it leads to. */
export function refsIn<Target>({ projectId, parentId, labelIds, cover, lines }: Links<Target>): [string, Target][] {
  const labels = [...(labelIds ?? []), cover?.labelId, ...(lines ?? []).map(({ labelId }) => labelId)]
  const refs = [['projects', projectId], ['tasks', parentId], ...labels.map((label) => ['labels', label])]
  return refs.filter(([, target]) => target != null) as [string, Target][]
}
