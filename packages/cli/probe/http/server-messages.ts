import { rest } from 'holdfast/rest'
import { type JsonObject, valueAt } from '../json.js'
import type { Answer } from './answer.js'
import type { Api } from './api.js'

interface Messages {
  message: string | undefined
  fields: Record<string, string[]>
}

/** What the client finds in the body of a refusal, with no `errors` option. `sent` holds the request's fields. */
export function messagesIn({ body }: Answer, sent: JsonObject = {}): Messages {
  const found = rest('/').errors?.(body, { kind: 'create', data: sent })
  const headlines = ['detail', 'title', 'message', 'reason', 'error'].map((name) => valueAt(body, [name]))
  const headline = headlines.find((text): text is string => typeof text === 'string' && text !== '')
  return { message: found?.message ?? headline, fields: found?.fields ?? {} }
}

/** An answer's status and its reason, such as `400 "title: This field is required."`. */
export function describeAnswer({ redactor }: Api, answer: Answer, sent?: JsonObject): string {
  const { status, headers, url } = answer
  const location = headers.get('location')
  if (status >= 300 && status < 400 && location && URL.canParse(location, url)) {
    // The query is left out, because it may hold a secret.
    const { origin, pathname } = new URL(location, url)
    return `${status}, a redirect to ${redactor.quote(origin + pathname)}`
  }
  if (answer.ok) return String(status)
  const { message, fields } = messagesIn(answer, sent)
  const texts = [message ?? [], Object.entries(fields).map(([name, each]) => `${name}: ${each.join(' ')}`)].flat()
  return texts.length === 0 ? String(status) : `${status} ${redactor.quote(texts.join(' '))}`
}
