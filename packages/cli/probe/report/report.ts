import { literal } from '../../source-text.js'
import { type Finding, notTested, ok, warning } from '../checks/finding.js'
import { untestedVersions } from '../checks/versions.js'
import { describeList } from '../collection/list.js'
import type { Facts } from '../examine.js'
import type { Api } from '../http/api.js'
import type { TestRow } from '../test-rows/test-row.js'
import { judgePromises } from './promises.js'
import { restCode } from './rest-code.js'

const WIDTH = 110

/** The text for standard output: the findings, the promises, and last the options. */
export function report(facts: Facts, { options, redactor }: Api): string {
  // Secrets are hidden before the text is wrapped, which could split one.
  const row = (start: string, text: string): string => hangingIndent(start, redactor.hide(text))
  const isBlocked = facts.cors.some(({ status }) => status === 'warning')
  return [
    redactor.hide(`Findings for ${options.apiOrigin}${options.path}`),
    '',
    ...findingsOf(facts).map(({ status, topic, text }) => row(`  ${status.padEnd(12)}${topic.padEnd(12)}`, text)),
    '',
    isBlocked ? 'Promises, with the options below, once CORS is fixed' : 'Promises, with the options below',
    '',
    ...judgePromises(facts).map(({ status, promise, text }) => row(`  ${status.padEnd(15)}`, `${promise}. ${text}`)),
    '',
    'Options',
    '',
    redactor.hide(restCode(facts, options)),
  ].join('\n')
}

function findingsOf({ list, rows, paging, writes, session, cors }: Facts): Finding[] {
  const reads = [describeList(list), ...rows.findings, ...paging.findings]
  if (!writes) {
    const versions = untestedVersions(rows.copy, 'Only --write can show whether a stale write is refused.')
    const others = notTested('Writes', 'Creates, updates, keys, client ids and errors need --write and --body.')
    return [...reads, ...versions.findings, others, ...session, ...cors]
  }
  const { create, update, versions, keys, clientIds, errors, removed } = writes
  const changes = [create.finding, update.finding, describeDeletes(removed)]
  return [...reads, ...changes, ...versions.findings, keys.finding, clientIds.finding, errors, ...session, ...cors]
}

function describeDeletes(removed: TestRow[]): Finding {
  const flagged = removed.filter(({ gone }) => gone?.flag !== undefined)
  if (flagged.length > 0) {
    const flag = literal(flagged[0]?.gone?.flag ?? '')
    const ids = flagged.map(({ id }) => literal(String(id))).join(', ')
    return warning('Delete', `DELETE only sets ${flag}, so set isGone. These test rows remain, with that flag: ${ids}.`)
  }
  const text = `All ${removed.length} test rows were removed.`
  const unusual = removed.map(({ gone }) => gone?.status ?? 404).find((status) => status !== 404 && status !== 410)
  if (unusual === undefined) return ok('Delete', text)
  return warning('Delete', `${text} The read of a deleted row gets ${unusual}, and not 404 or 410, so set isGone.`)
}

function hangingIndent(start: string, text: string): string {
  const line = new RegExp(`\\S.{0,${WIDTH - start.length - 1}}(?=\\s|$)|\\S+`, 'g')
  return start + (text.match(line) ?? []).map((each) => each.trimEnd()).join(`\n${' '.repeat(start.length)}`)
}
