import { expect } from 'vitest'
import type { Workspace } from './workspace.js'

/** Spells a task as the workspace's recipe does. A project or a tag is given as a key or as an id. */
export function taskShapes({ framework }: Workspace) {
  const links = (project?: unknown, tags: unknown[] = []): object =>
    framework ? { [framework.project]: project ?? null, [framework.tags]: tags } : { projectId: project }

  return {
    links,
    /** The data that the app gives to `create`. */
    written: (title: string, project?: unknown, tags?: unknown[]) => ({ title, body: '', ...links(project, tags) }),
    /** What a task must equal once the server has stored it. A many-to-many relation has no order. */
    stored: (title: string, body = '', project?: unknown, tags: unknown[] = []) => ({
      title,
      body: body || (framework ? framework.blank : ''),
      ...links(project),
      ...(framework && { [framework.tags]: inAnyOrder(tags) }),
    }),
  }
}

function inAnyOrder(expected: unknown[]): unknown {
  const isSame = (actual: unknown[]) => String(actual.toSorted()) === String(expected.toSorted())
  return expect.toSatisfy(isSame, `[${expected}] in any order`)
}
