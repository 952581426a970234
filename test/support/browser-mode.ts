import { playwright } from '@vitest/browser-playwright'
import type { BrowserConfigOptions } from 'vitest/node'
import { chromiumOptions } from './chromium.js'

/** Vitest's options for running a project's tests inside headless Chromium. */
export function browserMode(): BrowserConfigOptions {
  return {
    enabled: true,
    headless: true,
    screenshotFailures: false,
    provider: playwright({ launchOptions: chromiumOptions() }),
    instances: [{ browser: 'chromium' }],
  }
}
