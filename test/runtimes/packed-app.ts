import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect } from 'vitest'
import { install } from '../e2e/installed-app.js'
import { pack } from '../release/checkout.js'

/** Makes an app from `template` for one test file, with the packed library and `packages`. Returns its folder. */
export function setUpPackedApp(template: URL, packages: string[] = []): string {
  const folder = mkdtempSync(join(tmpdir(), 'holdfast-runtime-'))
  const app = join(folder, 'app')
  beforeAll(async () => {
    expect(await install(app, template, [await pack(folder), ...packages])).not.toContain('EBADENGINE')
  })
  afterAll(() => rm(folder, { recursive: true }))
  return app
}
