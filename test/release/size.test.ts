import { relative } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build, type Rolldown } from 'vite'
import { expect, it, onTestFinished, vi } from 'vitest'
import { sourceAliases } from '../support/source-aliases.js'
import { root } from './checkout.js'

/** The size that the project aims for, and has not reached. */
const TARGET_BYTES = 80_000
/** Just above today's size, so that it cannot grow unnoticed. */
const CEILING_BYTES = 130_000

/** Code that only comes with another entry or with a plugin. */
const OF_OTHER_ENTRIES = new RegExp(
  [
    '^packages/(?!core/|machines/|rest/)',
    '^packages/machines/upload',
    '^packages/core/files/(keeper|reader|save-queue)',
    '^packages/core/replica/(attachments|confirm-files|earlier-files|file-steps|freeze-files)',
    '^packages/core/send/.*upload',
    '^packages/core/client/plugins/(?!core-hooks|leading)',
  ].join('|'),
)

/** Each dependency's and each source folder's share of the code before minification, largest first. */
function contributors(chunks: Rolldown.OutputChunk[]): string {
  const lengths = new Map<string, number>()
  for (const [id, { renderedLength }] of chunks.flatMap(({ modules }) => Object.entries(modules))) {
    const owner = /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(id)?.[1] ?? relative(root, id).replace(/\/[^/]*$/, '')
    lengths.set(owner, (lengths.get(owner) ?? 0) + renderedLength)
  }
  const total = [...lengths.values()].reduce((sum, length) => sum + length)
  const largest = [...lengths].sort(([, a], [, b]) => b - a).slice(0, 15)
  return largest.map(([owner, length]) => `${owner} ${Math.round((100 * length) / total)}%`).join(', ')
}

it('bundles createClient, collection and rest within the ceiling, minified and gzipped', async () => {
  // Under a test runner, Vite would choose XState's development build.
  vi.stubEnv('NODE_ENV', 'production')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { output } = (await build({
    root,
    configFile: false,
    logLevel: 'error',
    resolve: { alias: sourceAliases('browser') },
    define: { 'process.env.NODE_ENV': '"production"' },
    build: {
      write: false,
      rolldownOptions: { input: `${import.meta.dirname}/size-entry.ts`, preserveEntrySignatures: 'strict' },
    },
  })) as Rolldown.RolldownOutput
  const chunks = output.filter((file) => file.type === 'chunk')
  const bytes = chunks.reduce((sum, { code }) => sum + gzipSync(code, { level: 9 }).length, 0)

  console.info(`${bytes} bytes, against a target of ${TARGET_BYTES}: ${contributors(chunks)}`)
  expect(chunks.flatMap(({ exports }) => exports)).toEqual(['collection', 'createClient', 'rest'])
  const modules = chunks.flatMap(({ modules }) =>
    Object.entries(modules).filter(([, { renderedLength }]) => renderedLength > 0),
  )
  expect(modules.map(([id]) => relative(root, id)).filter((path) => OF_OTHER_ENTRIES.test(path))).toEqual([])
  expect(bytes).toBeLessThanOrEqual(CEILING_BYTES)
})
