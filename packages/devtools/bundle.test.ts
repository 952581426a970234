import { fileURLToPath } from 'node:url'
import { build, type Rolldown } from 'vite'
import { expect, test } from 'vitest'
import { sourceAliases } from '../../test/support/source-aliases.js'

/** The modules that an entry loads at once, and those that it loads on demand. */
async function modulesOf(entry: string) {
  const { output } = (await build({
    configFile: false,
    logLevel: 'silent',
    resolve: { alias: sourceAliases('browser') },
    build: {
      write: false,
      minify: false,
      rolldownOptions: { input: fileURLToPath(new URL(entry, import.meta.url)), preserveEntrySignatures: 'strict' },
    },
  })) as Rolldown.RolldownOutput
  const chunks = output.filter((chunk) => chunk.type === 'chunk')
  const of = (isLazy: boolean) =>
    chunks.flatMap(({ isDynamicEntry, moduleIds }) => (isDynamicEntry === isLazy ? moduleIds : [])).join()
  return { eager: of(false), lazy: of(true) }
}

test('an app that does not import the devtools gets none of their code', async () => {
  const { eager, lazy } = await modulesOf('../core/index.ts')
  expect(eager).toContain('create-client')
  expect(eager + lazy).not.toMatch(/packages\/devtools|elkjs|lit-html/)
})

test('elkjs is a chunk of its own, loaded on demand', async () => {
  const { eager, lazy } = await modulesOf('./index.ts')
  expect([eager.includes('elkjs'), lazy.includes('elkjs')]).toEqual([false, true])
})

test('importing the devtools on a server is harmless', async () => {
  expect(Object.keys(await import('./index.js')).sort()).toEqual(['mountDevtools', 'mountStatechart'])
})
