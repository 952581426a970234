import { CommandError } from '../command-error.js'

/** What the command reads at most. `docs/init.md` states the same figures. */
export const LIMITS = {
  /** Of all the documents together. For YAML it also applies after the aliases have been expanded. */
  bytes: 20 * 2 ** 20,
  documents: 200,
  depth: 100,
  yamlAliases: 10_000,
  routes: 5_000,
  fields: 2_000,
  namedSchemas: 3_000,
  /** A schema counts again in each place where `allOf` or `oneOf` copies it. */
  schemas: 500_000,
  redirects: 5,
  timeoutMs: 60_000,
} as const

export const BYTES_LIMIT_TEXT = `${LIMITS.bytes / 2 ** 20} MiB`

export function limitExceeded(problem: string): CommandError {
  return new CommandError('limit-exceeded', `${problem} Make a smaller document with only the routes that you need.`)
}
