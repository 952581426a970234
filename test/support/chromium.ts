import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe']

/** Playwright launch options for the Chromium named by CHROMIUM_PATH, or else the first one on PATH. */
export function chromiumOptions() {
  const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)))
  const executablePath = process.env.CHROMIUM_PATH ?? onPath.find((path) => existsSync(path))
  if (!executablePath) {
    throw new Error(
      'No Chromium on PATH. Install it (Debian: apt-get install chromium), or set CHROMIUM_PATH to a Chrome or Chromium executable.',
    )
  }
  return { executablePath, args: ['--disable-gpu', '--disable-quic'] }
}
