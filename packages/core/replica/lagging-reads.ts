import { dequal } from 'dequal/lite'
import {
  changedFields,
  fingerprint,
  isPlainObject,
  localFilesIn,
  type Model,
  omit,
  pick,
  withTidyTexts,
} from '../model/index.js'
import type { CopyFingerprint, LastWrite, ServerCopy } from '../storage/index.js'

/** For this long after a confirmed write, a read that equals a copy from before it counts as old. */
export const OLD_COPY_MS = 30_000
/** For this long after a confirmed write, a 404 from a read does not mean that the row is gone. */
export const NOT_FOUND_MS = 60_000
const MAX_REPLACED = 32

/**
 * Whether less than `ms` has passed since `since`. A future `since` gives false: the clock has gone back, and the wait
 * could otherwise be very long.
 */
export function isWithin(ms: number, since: number | undefined, now: number): boolean {
  return since !== undefined && now >= since && now - since < ms
}

/** The `LastWrite` for a write that is confirmed now. `replaced` is the copy from before the write, if it is known. */
export function lastWriteAfter(
  model: Model,
  earlier: LastWrite | undefined,
  replaced: ServerCopy | undefined,
  now: number,
): LastWrite {
  const recent = earlier && isWithin(OLD_COPY_MS, earlier.at, now) ? earlier.replaced : []
  const displaced = earlier?.displaced ? [earlier.displaced] : []
  return {
    at: now,
    reusedIdAt: earlier?.reusedIdAt,
    replaced: [...recent, ...displaced, ...(replaced ? [fingerprintOf(model, replaced)] : [])].slice(-MAX_REPLACED),
  }
}

/**
 * Call this before a read replaces a copy. Without versions, a read soon after a write may lag and yet look new. If so,
 * the write's own result will be read again later, and must not undo the next write.
 */
export function withDisplacedResult(model: Model, copy: ServerCopy, read: ServerCopy, now: number): ServerCopy {
  const lastWrite = copy.notes?.lastWrite
  const isRecentResult = lastWrite && !lastWrite.displaced && isWithin(OLD_COPY_MS, lastWrite.at, now)
  if (!isRecentResult || copy.notes?.isGuess || model.remote.versions === 'checked' || dequal(copy.raw, read.raw))
    return copy
  return { ...copy, notes: { ...copy.notes, lastWrite: { ...lastWrite, displaced: fingerprintOf(model, copy) } } }
}

/** Whether a read shows the row as it was before this device's recent writes. `current` is absent after a delete. */
export function lagsBehind(
  model: Model,
  lastWrite: LastWrite | undefined,
  current: ServerCopy | undefined,
  read: ServerCopy,
  now: number,
  lagMs = OLD_COPY_MS,
): boolean {
  if (!lastWrite?.replaced.length || !isWithin(lagMs, lastWrite.at, now)) return false
  const isGuess = !!current?.notes?.isGuess
  const showsWrite = isGuess
    ? changedFields(model, current.data, read.data).length === 0
    : dequal(current?.raw, read.raw)
  if (showsWrite) return false

  const whole = fingerprintOf(model, read)
  return lastWrite.replaced.some((old) => {
    const { data, serverData, raw, form, version } = old.unnamed ? fingerprintOf(model, read, old.unnamed) : whole
    if (old.version !== undefined && version !== undefined) return old.version === version && old.data === data
    if (old.raw === raw || old.data !== data) return old.raw === raw
    // The data equals an old copy's, but the raw item differs. That still counts as old if the write's result or the
    // old raw item was never seen, or if a list shows the same row with other fields.
    return isGuess || !current || old.raw === undefined || (old.form !== form && old.serverData === serverData)
  })
}

/**
 * Whether a write changed more than the values that it sent, such as a version or a timestamp. If it did not, a read
 * of the old copy looks just like a colleague putting the old values back, and has to be believed.
 */
export function leftTrace(model: Model, before: ServerCopy, after: ServerCopy, written: string[]): boolean {
  if (before.version !== undefined && after.version !== undefined && before.version !== after.version) return true
  if (!isPlainObject(before.raw) || !isPlainObject(after.raw)) return false
  const [old, fresh] = [before.raw, after.raw]
  const changedRaw = Object.keys({ ...old, ...fresh }).filter((field) => !dequal(old[field], fresh[field]))
  return (
    changedRaw.length > changedFields(model, before.data, after.data).filter((field) => written.includes(field)).length
  )
}

function fingerprintOf(
  { serverFields }: Model,
  { data, raw, version, notes }: ServerCopy,
  unnamed = localFilesIn(data).map(([field]) => field),
): CopyFingerprint {
  // A guess holds text as it was sent, and the server may have tidied its white space.
  const known = { data: fingerprint(withTidyTexts(omit(data, [...serverFields, ...unnamed]))), version }
  if (notes?.isGuess) return unnamed.length > 0 ? { ...known, unnamed } : known
  const form = fingerprint(Object.keys(Object(raw)).sort())
  return { ...known, raw: fingerprint(raw), form, serverData: fingerprint(pick(data, serverFields)) }
}
