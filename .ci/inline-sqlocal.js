// Copies the part of SQLocal that holdfast uses into `dist`. As an ordinary dependency, SQLocal would install the
// withdrawn SQLite release that it asks for beside ours, and every app's bundle would then hold both.
import { readFileSync } from 'node:fs'
import { build } from 'vite'

// SQLocal's own driver imports SQLite, but holdfast's driver replaces that step. Without the import, an app that uses
// only the encrypted store does not bundle the plain SQLite too.
const withoutSqlite = {
  name: 'without-sqlite',
  enforce: 'pre',
  resolveId: (id) => (id === '@sqlite.org/sqlite-wasm' ? '\0no-sqlite' : null),
  load: (id) =>
    id === '\0no-sqlite' ? "export default () => { throw new Error('SQLocal must not load SQLite.') }" : null,
}

await build({
  configFile: false,
  logLevel: 'warn',
  plugins: [withoutSqlite],
  build: {
    lib: { entry: 'packages/sqlite/browser/sqlocal.ts', formats: ['es'], fileName: 'sqlocal' },
    outDir: 'dist/sqlite/browser',
    emptyOutDir: false,
    minify: false,
    rolldownOptions: {
      external: ['coincident'],
      output: {
        codeSplitting: false,
        banner: `/*! SQLocal\n\n${readFileSync('node_modules/sqlocal/LICENSE', 'utf8')}*/`,
      },
    },
  },
})
