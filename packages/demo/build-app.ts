import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'vite'
import { VitePWA } from 'vite-plugin-pwa'

const packages = fileURLToPath(new URL('../', import.meta.url))

/** Bundles the app and its service worker. A dev server has no fixed list of files to keep for offline use. */
export async function buildApp(outDir: string): Promise<void> {
  await build({
    root: join(packages, 'demo/app'),
    configFile: false,
    logLevel: 'error',
    // An app that installs holdfast needs none of this. The demo is built from the source beside it.
    resolve: {
      tsconfigPaths: true,
      alias: [{ find: /^#(.+)-platform$/, replacement: `${packages}$1/browser/platform.ts` }],
    },
    build: { outDir, emptyOutDir: true, reportCompressedSize: false },
    plugins: [
      // The recipe of docs/offline-page.md.
      VitePWA({
        // Browsers that have opened an earlier demo look for updates under this name.
        filename: 'service-worker.js',
        manifest: false,
        workbox: {
          globPatterns: ['**/*.{html,js,wasm,css,svg,png,woff2}'],
          maximumFileSizeToCacheInBytes: 5_000_000,
          navigateFallbackAllowlist: [/^\/(index\.html)?(\?|$)/],
          clientsClaim: true,
        },
      }),
    ],
  })
}
