import type { ServerId } from '../model/index.js'
import { havingParams } from '../query/index.js'
import { selectUnheardIds } from '../storage/index.js'
import { CursorLoopDetector } from './cursor-loop-detector.js'
import { CursorExpired, type Page } from './reader.js'
import type { PullTools } from './tools.js'

const PAGE_SIZE = 100

/** Stores every page of the list, and then asks about each row that it did not mention. */
export async function listAll(tools: PullTools, reason: 'asked' | 'expired'): Promise<void> {
  const { journal, model, params, reader } = tools
  const startStamp = journal.clock
  const first = await listFrom(tools, undefined, false).catch((error) => {
    if (error instanceof CursorExpired) return listFrom(tools, undefined, false)
    throw error
  })
  if (first.previous !== undefined) await listFrom(tools, first.previous, true)

  // A listing says something only about the rows that it should have had; and even then it may hide some.
  const expected = havingParams(params, reason === 'expired')
  const [unheard = []] = await journal.read(selectUnheardIds(model.name, startStamp, expected))
  await reader.reread(unheard.map(({ id }) => id as ServerId))
}

/** Stores every page in one direction, and returns the first. */
async function listFrom(
  { params, reader, store }: PullTools,
  start: string | undefined,
  backwards: boolean,
): Promise<Page> {
  const loops = new CursorLoopDetector()
  let first: Page | undefined
  for (let cursor = start; ; ) {
    const page = await reader.fetch({ kind: 'list', params, cursor, backwards, pageSize: PAGE_SIZE })
    const onward = backwards ? page.previous : page.next
    first ??= page
    await store(page)
    if (onward === undefined) return first
    if (loops.isStuck(cursor, page, onward)) throw reader.stuck()
    loops.add(cursor, page)
    cursor = onward
  }
}
