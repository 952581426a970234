import type { Facts } from '../examine.js'

/** Whether one promise of docs/guarantees.md holds with this server, and what the server lacks for it. */
interface PromiseStatus {
  promise: string
  status: 'holds' | 'holds in part' | 'at risk' | 'not tested'
  text: string
}

type Judgement = [status: PromiseStatus['status'], text: string]

const NEEDS_WRITE: Judgement = ['not tested', 'Run the probe with --write.']

export function judgePromises(facts: Facts): PromiseStatus[] {
  const judgements: [string, Judgement][] = [
    ['1. A saved write is not lost', notLost(facts)],
    ['2. Nothing happens twice', nothingTwice(facts)],
    ['2. Nothing is overwritten unasked', nothingOverwritten(facts)],
    ['3. The user sees their own changes', ownChanges(facts)],
    ['4. Old answers do no harm', oldAnswers(facts)],
    ['5. One stuck write does not stop the others', ['holds', '']],
    ['6. Order does not depend on the clock', ['holds', '']],
  ]
  return judgements.map(([promise, [status, text]]) => ({ promise, status, text }))
}

function notLost({ writes }: Facts): Judgement {
  if (!writes) return NEEDS_WRITE
  const { style, ignored } = writes.update
  if (ignored.length > 0) {
    return ['at risk', `The server must answer 2xx only for a write that it applies, and ${ignored[0]} did not.`]
  }
  if (!style) return ['at risk', 'The server needs a PATCH or a PUT that changes a row and keeps its other fields.']
  return ['holds', '']
}

function nothingTwice({ writes }: Facts): Judgement {
  if (!writes) return NEEDS_WRITE
  const untested =
    'Not tested: the server must keep a key for 24 hours (or set keptForMs), and check it on actions too.'
  if (writes.keys.coversUpdates) return ['holds', untested]
  if (writes.keys.isSafe)
    return ['holds in part', `Creates are safe. The server needs keys on every write. ${untested}`]
  if (writes.clientIds.isSafe) return ['holds', 'This covers creates. For actions, the server needs idempotency keys.']
  const effect = 'If the answer to a create is lost, the user must decide, and a resend by the browser makes two rows.'
  return ['holds in part', `${effect} The server needs idempotency keys, which holdfast/server adds, or client ids.`]
}

function nothingOverwritten({ writes }: Facts): Judgement {
  if (!writes) return NEEDS_WRITE
  const { style, finding, requiredVersion } = writes.update
  const { checked } = writes.versions
  if (!style || finding.status === 'not tested') return ['not tested', 'No update was seen to keep the other fields.']
  if (checked?.coversDeletes) return ['holds', '']
  if (checked) return ['holds in part', 'Updates are safe. The server needs to check the version of a delete too.']
  const need = 'The server needs a strong ETag or a version field, and must refuse a stale write with 412.'
  if (requiredVersion) return ['at risk', `The server demands a version, but was not seen to check it. ${need}`]
  return ['holds in part', `readBeforeWrite() misses an edit that lands between its read and the write. ${need}`]
}

function ownChanges({ rows, list, writes }: Facts): Judgement {
  if (rows.copy || writes) return ['holds', '']
  const need = 'The server must answer a write with the row, or offer a way to read one row.'
  return [list.rows.length === 0 ? 'not tested' : 'at risk', need]
}

function oldAnswers({ list, rows, writes }: Facts): Judgement {
  const age = Math.max(...[list, rows.copy].map((read) => Number(read?.answer.headers.get('age')) || 0))
  if (age >= 30) return ['at risk', `A cache gave an answer that was ${age} s old. Reads must lag by less than 30 s.`]
  if (!writes) return NEEDS_WRITE
  if (!writes.update.style) return ['not tested', 'No update was seen in a later read.']
  return ['holds', 'Reads showed the writes at once. Under load too, they must lag by less than 30 s.']
}
