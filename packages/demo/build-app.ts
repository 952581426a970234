import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build, type InlineConfig } from 'vite'

const packages = fileURLToPath(new URL('../', import.meta.url))
const root = join(packages, 'demo/app')

// An app that installs holdfast needs none of this. The demo is built from the source beside it.
const base: InlineConfig = {
  root,
  configFile: false,
  logLevel: 'error',
  resolve: {
    tsconfigPaths: true,
    alias: [{ find: /^#(.+)-platform$/, replacement: `${packages}$1/browser/platform.ts` }],
  },
}

/** Bundles the app, and then its service worker. A dev server has no fixed list of files to keep for offline use. */
export async function buildApp(outDir: string): Promise<void> {
  await build({ ...base, build: { outDir, emptyOutDir: true, assetsDir: '.', reportCompressedSize: false } })

  const files = readdirSync(outDir).sort()
  const hash = createHash('sha256')
  for (const file of files) hash.update(readFileSync(join(outDir, file)))
  await build({
    ...base,
    define: { SHELL: JSON.stringify({ files, version: hash.digest('hex') }) },
    build: {
      outDir,
      emptyOutDir: false,
      rolldownOptions: { input: join(root, 'service-worker.ts'), output: { entryFileNames: '[name].js' } },
    },
  })
}
