import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, launch } from 'puppeteer-core'
import type { TestContext } from 'vitest'

const onPath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['firefox-esr', 'firefox'].map((name) => join(folder, name)))
const executablePath = process.env.FIREFOX_PATH ?? onPath.find((path) => existsSync(path))

/** Launches Firefox, or skips the test if there is none. The profile is a new one, unless `userDataDir` names a folder. */
export function launchFirefox(skip: TestContext['skip'], userDataDir?: string): Promise<Browser> {
  skip(!executablePath, 'No Firefox on PATH. Install it (Debian: apt-get install firefox-esr), or set FIREFOX_PATH.')
  return launch({ browser: 'firefox', executablePath, userDataDir, timeout: 120_000 })
}
