import { omit } from '../collections/fields.js'
import type { Model } from '../collections/model.js'
import type { Answer } from '../http/transport.js'
import { isSameId, type ServerId } from '../identity.js'
import { isPlainObject } from '../json.js'
import type { Subject } from '../outbox/subject.js'
import type { Intent } from '../ports/remote.js'
import { type Item, itemOf, pageOf } from '../pull/items.js'

/** The row's id, and the item if the answer holds one with that id. */
export function contentOf(model: Model, answer: Answer, intent: Intent): { id: unknown; item?: Item } {
  const orNothing = <T>(read: () => T): T | undefined => {
    try {
      return read()
    } catch {
      return undefined
    }
  }
  const raw = orNothing(() => pageOf(model, answer, intent).items[0])
  const given = orNothing(() => model.remote.item(raw, answer).id)
  const id = intent.kind === 'create' ? (given ?? intent.id) : intent.id
  const isAboutTheRow = given === undefined ? intent.kind !== 'action' : isSameId(given as ServerId, id as ServerId)
  return {
    id,
    item: isAboutTheRow && raw !== undefined ? orNothing(() => itemOf(model, raw, answer, id as ServerId)) : undefined,
  }
}

/** A receipt, or an echo of the changed fields, may pass a lenient schema. The row has all that was in it or sent. */
export function isWholeRow({ model, row, operation }: Subject, { raw, fields }: Item): boolean {
  const covers = (whole: unknown, part: unknown): boolean =>
    isPlainObject(whole) &&
    Object.entries(isPlainObject(part) ? part : {}).every(([field, value]) => value === null || field in whole)
  return covers(fields, omit(operation.change.payload, model.serverFields)) && covers(raw, row.copy?.raw)
}
