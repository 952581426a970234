import type { Operation } from 'holdfast'
import type { Scene } from '../stage/scene.js'
import type { Step } from '../stage/stage.js'

/** The first step of most scenarios. */
export const addTask = (title: string): Step => ({
  label: `Add “${title}”`,
  run: ({ tasks }) => tasks.create({ title }),
  app: [`${title} (pending)`],
  lit: 'pending.ready',
})

export const sync = ({ client }: Scene): Promise<unknown> => client.sync()

/** The oldest operation in the outbox. */
export async function oldest({ client }: Scene): Promise<Operation> {
  const [operation] = await client.outbox.list()
  if (!operation) throw new Error('The outbox is already empty.')
  return operation
}
