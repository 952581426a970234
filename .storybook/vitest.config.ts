import { fileURLToPath } from 'node:url'
import { storybookTest } from '@storybook/addon-vitest/vitest-plugin'
import { defineConfig } from 'vitest/config'
import { browserMode } from '../test/support/browser-mode.ts'

// Not a project of the main configuration, where it would start Storybook for every run of any test.
export default defineConfig({
  plugins: [storybookTest({ configDir: fileURLToPath(new URL('.', import.meta.url)) })],
  test: {
    name: 'stories',
    // Stories share no state, and one page loads SQLite and elkjs once for all of them.
    isolate: false,
    fileParallelism: false,
    testTimeout: 120_000,
    browser: browserMode(),
  },
})
