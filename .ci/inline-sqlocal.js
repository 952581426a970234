// Copies the part of SQLocal that holdfast uses into `dist`. As an ordinary dependency, SQLocal would install the
// withdrawn SQLite release that it asks for beside ours, and every app's bundle would then hold both.
import { readFileSync } from 'node:fs'
import { build } from 'vite'

await build({
  configFile: false,
  logLevel: 'warn',
  build: {
    lib: { entry: 'packages/sqlite/browser/sqlocal.ts', formats: ['es'], fileName: 'sqlocal' },
    outDir: 'dist/sqlite/browser',
    emptyOutDir: false,
    minify: false,
    rolldownOptions: {
      external: ['@sqlite.org/sqlite-wasm', 'coincident'],
      output: { banner: `/*! SQLocal\n\n${readFileSync('node_modules/sqlocal/LICENSE', 'utf8')}*/` },
    },
  },
})
