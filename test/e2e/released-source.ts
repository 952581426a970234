import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** Release 0.1.0, which writes format 1. */
const RELEASED_COMMIT = 'd387c3f'

const LINK_HEADER_STAND_IN = `const LinkHeader = {
  parse(header: string) {
    if (header) throw new Error('This copy of the release cannot read a Link header.')
    return { refs: [], rel: () => [] }
  },
}`

export const CHECKOUT = fileURLToPath(new URL('../../', import.meta.url))

/**
 * Puts the released source in a temporary folder that is laid out as this checkout is, and uses its dependencies.
 * That is why p-limit, which only the release imports, is a development dependency.
 * The clone must hold the released commit, so a shallow one needs `git fetch --unshallow` first.
 */
export function extractReleasedSource(): { root: string; remove(): void } {
  const archive = execFileSync('git', ['archive', RELEASED_COMMIT, 'packages', 'package.json', 'tsconfig.json'], {
    cwd: CHECKOUT,
    maxBuffer: 2 ** 28,
  })
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'holdfast-released-')))
  execFileSync('tar', ['-x', '-C', root], { input: archive })
  symlinkSync(join(CHECKOUT, 'node_modules'), join(root, 'node_modules'))

  // The release read Link headers with a package that is no longer installed. No test here sends one.
  const linkPaging = 'packages/rest/link-paging.ts'
  const standIn = readFileSync(join(root, linkPaging), 'utf8').replace(
    "import LinkHeader from 'http-link-header'",
    LINK_HEADER_STAND_IN,
  )
  writeFileSync(join(root, linkPaging), standIn)
  return { root, remove: () => rmSync(root, { recursive: true }) }
}
