import type { Intent } from 'holdfast'
import { usualMessages } from './error-shapes.js'
import { schemaNames } from './field-names.js'
import { isObject } from './is-object.js'
import type { RestOptions } from './options.js'

type Messages = ReturnType<NonNullable<RestOptions['errors']>>

/** The messages in the body of a refusal, with each field under the schema's name if that can be found. */
export function errorMessages(options: RestOptions, body: unknown, { id, data = {} }: Intent): Messages {
  const { errors, toServer, idField = 'id' } = options
  const namesOf = schemaNames(data, toServer)
  const wasSent = (name: string): boolean => namesOf(name).length > 0
  const found = errors?.(body) ?? usualMessages(body, { id, idField, wasSent })
  if (!isObject(found?.fields)) return found

  // A Map is used because the server chooses the names, and one of them may be `__proto__`.
  const fields = new Map<string, string[]>()
  for (const [serverName, messages] of Object.entries(found.fields)) {
    const names = namesOf(serverName)
    for (const name of names.length > 0 ? names : [serverName])
      fields.set(name, (fields.get(name) ?? []).concat(messages))
  }
  return { message: found.message, fields: Object.fromEntries(fields) }
}
