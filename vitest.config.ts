import { svelte } from '@sveltejs/vite-plugin-svelte'
import vue from '@vitejs/plugin-vue'
import { defineConfig } from 'vitest/config'
import { browserMode } from './test/support/browser-mode.js'
import { sourceAliases } from './test/support/source-aliases.js'

const frameworks = () => [vue(), svelte({ configFile: false })]

/** These build or install an app for themselves, which takes minutes. */
const WHOLE_APPS = [
  'test/e2e/demo*.test.ts',
  'test/e2e/offline-page*.test.ts',
  'test/e2e/package.test.ts',
  'test/e2e/tutorial.test.ts',
]

const inNode = (name: string, include: string[], timeout: number, exclude: string[] = []) => ({
  plugins: frameworks(),
  resolve: { alias: sourceAliases('node') },
  test: {
    name,
    include,
    exclude: ['**/node_modules/**', ...exclude],
    testTimeout: timeout,
    hookTimeout: timeout,
    expect: { poll: { timeout: timeout / 2 } },
  },
})

export default defineConfig({
  test: {
    // Most of these tests wait for a browser or a server, so no core needs to be left free.
    maxWorkers: '100%',
    projects: [
      inNode('node', ['{packages,test}/**/*.test.ts'], 30_000, [
        '**/*.browser.test.ts',
        'test/{e2e,backends,release,runtimes}/**',
      ]),
      inNode('e2e', ['test/e2e/**/*.test.ts'], 240_000, WHOLE_APPS),
      inNode('apps', WHOLE_APPS, 240_000),
      inNode('backends', ['test/backends/**/*.test.ts'], 240_000),
      inNode('runtimes', ['test/runtimes/**/*.test.ts'], 600_000),
      inNode('release', ['test/release/**/*.test.ts'], 240_000),
      {
        plugins: frameworks(),
        resolve: { alias: sourceAliases('browser') },
        // Found late, a dependency makes Vite reload the page in the middle of a test.
        optimizeDeps: { entries: ['{packages,test}/**/*.browser.test.ts', 'packages/*/browser/**/worker.ts'] },
        test: {
          name: 'browser',
          include: ['{packages,test}/**/*.browser.test.ts'],
          testTimeout: 60_000,
          browser: browserMode(),
        },
      },
    ],
  },
})
