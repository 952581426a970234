import type { Problem, Row } from 'holdfast'
import type { Scene, Task } from '../stage/scene.js'
import { NothingToDo, type Script, type Step } from '../stage/stage.js'

/** The first step of most scenarios. */
export const addTask = (title: string): Step => ({
  label: `Add “${title}”`,
  run: ({ tasks }) => tasks.create({ title }),
  app: [`${title} (pending)`],
  lit: 'pending.ready',
})

export const sync = ({ client }: Scene): Promise<unknown> => client.sync()

/** The first task, as the app shows it now. A user's edit is made on that Row. */
export async function shownTask({ tasks }: Scene): Promise<Row<Task>> {
  const [row] = await tasks.find()
  if (!row) throw new NothingToDo('You have discarded the task in the panel.')
  return row
}

/** The first row that needs a decision. */
export async function firstProblem({ client }: Scene): Promise<Problem> {
  const [problem] = await client.outbox.problems()
  if (!problem) throw new NothingToDo('You have already decided in the panel.')
  return problem
}

/** The same story with another ending. */
export function withLastStep({ steps, ...script }: Script, change: Partial<Step>): Script {
  return { ...script, steps: steps.map((step) => (step === steps.at(-1) ? { ...step, ...change } : step)) }
}
