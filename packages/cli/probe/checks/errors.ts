import { literal } from '../../source-text.js'
import { listOf } from '../format.js'
import { describeAnswer, messagesIn } from '../http/server-messages.js'
import { isObject } from '../json.js'
import type { TestRows } from '../test-rows/test-rows.js'
import { type Finding, notTested, ok, warning } from './finding.js'
import type { UpdateFacts } from './updates.js'

/** Provokes a refusal with an update. An invalid create could be accepted, and its row would have no mark. */
export async function checkErrors(testRows: TestRows, { style, requiredVersion }: UpdateFacts): Promise<Finding> {
  if (!style) return notTested('Errors', 'No update has worked, so none could be made invalid.')
  const { api, sample } = testRows
  const { row } = await testRows.create()
  const answer = await row.blank(await row.read(), style, requiredVersion)
  const subject = `An empty ${literal(sample.textField)}`
  if (answer.ok) return notTested('Errors', `${subject} gets ${answer.status}, so no refusal was seen.`)

  const sent = { [sample.textField]: '' }
  const refusal = `${subject} gets ${describeAnswer(api, answer, sent)}.`
  if (answer.status < 400 || answer.status >= 500) {
    return warning(
      'Errors',
      `${refusal} Holdfast does not take that as a refusal. Answer invalid data with 400 or 422.`,
    )
  }
  const { message, fields } = messagesIn(answer, sent)
  if (Object.keys(fields).length > 0) return ok('Errors', `${refusal} The app gets that in error.fields.`)
  if (message !== undefined) return ok('Errors', `${refusal} The app gets that in error.message, with no fields.`)
  const body = isObject(answer.body) ? `has the keys ${listOf(Object.keys(answer.body))}` : `is ${answer.format}`
  return warning(
    'Errors',
    `${refusal} Its body ${body}, and no message was found in it. The errors option can find one.`,
  )
}
