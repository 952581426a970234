import { ACCOUNTS, type Task } from '../model.js'
import { openDatabase } from './database.js'
import { addMessage, lastSequence } from './tables/messages.js'
import { addTag } from './tables/tags.js'
import { lockTasks } from './tables/tasks.js'

/** Tags are given by name here. Each account gets the tags that its tasks name. */
const TASKS: Record<(typeof ACCOUNTS)[number], Task[]> = {
  field: [
    { title: 'Read the meters at the north intake', notes: '', done: true, tags: [] },
    { title: 'Replace the filter on pump 3', notes: 'Spares are in the van', done: false, tags: ['Parts'] },
    {
      title: 'Inspect the tunnel valves',
      notes: 'No signal past the second gate',
      done: false,
      tags: ['Urgent', 'Tunnel'],
    },
    { title: 'Photograph the spillway', notes: '', done: false, tags: [] },
  ],
  office: [
    { title: 'Order two pump filters', notes: '', done: true, tags: ['Parts'] },
    { title: 'Send the inspection report', notes: 'Waiting for the valve readings', done: false, tags: [] },
  ],
}

const STATIONS = 40
const MINUTES_APART = 7

/** Enough history for several pages, in numbered rounds so that scrolling is easy to follow. */
const CHAT: [author: string, text: string][] = [
  ...Array.from({ length: STATIONS }, (_, index): [string, string][] => [
    ['office', `How is station ${index + 1}?`],
    ['field', `Station ${index + 1} reads ${(3 + ((index * 7) % 15) / 10).toFixed(1)} bar.`],
  ]).flat(),
  ['office', 'That is all forty. Can you do the tunnel today?'],
  ['field', 'Heading down now. I will lose signal for an hour.'],
  ['office', 'No problem. Log it as you go.'],
]

/** Gives a new database some tagged tasks and a chat history. One that has messages is left alone. */
export async function seed(location: string): Promise<void> {
  const database = await openDatabase(location)
  try {
    await database.transaction(async (tx) => {
      if ((await lastSequence(tx)) > 0) return
      for (const account of ACCOUNTS) {
        const ids = new Map<string, string>()
        for (const name of new Set(TASKS[account].flatMap(({ tags }) => tags))) {
          ids.set(name, (await addTag(tx, account, { name })).id)
        }
        for (const task of TASKS[account]) {
          const tags = task.tags.flatMap((name) => ids.get(name) ?? [])
          await (await lockTasks(tx, account)).create({ ...task, tags })
        }
      }
      for (const [index, [author, text]] of CHAT.entries()) {
        await addMessage(tx, author, text, new Date(Date.now() - (CHAT.length - index) * MINUTES_APART * 60_000))
      }
    })
  } finally {
    await database.close()
  }
}
