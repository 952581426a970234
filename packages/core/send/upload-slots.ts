import { countUploadsUnderWay, type Draft, withoutAttachedFiles } from '../storage/index.js'
import type { LeaderContext, UploadRoom } from './leader-context.js'

/** Uploads can take long, so they get at most half of the request slots. */
export async function roomForUploads(draft: Draft, { concurrency }: LeaderContext): Promise<UploadRoom> {
  const [[underWay] = []] = await draft.peek(countUploadsUnderWay())
  const uploadSlots = Math.max(Math.floor(concurrency / 2), 1) - Number(underWay?.count)
  return { uploadSlots, conditions: uploadSlots > 0 ? [] : [withoutAttachedFiles()] }
}
