import { readFile } from 'node:fs/promises'
import { fileURLToPath } from 'node:url'
import { drainMachine, outboxItemMachine, pullMachine, remoteMediatorMachine, uploadMachine } from 'holdfast/machines'
import { expect, test } from 'vitest'
import { mermaidOf } from './mermaid.suite.js'

const PAGE = fileURLToPath(new URL('../../docs/machines.md', import.meta.url))

test('docs/machines.md shows the machines as they are defined (run with -u to redraw them)', async () => {
  const diagrams = [outboxItemMachine, drainMachine, pullMachine, remoteMediatorMachine, uploadMachine].map(mermaidOf)
  const page = await readFile(PAGE, 'utf8')
  const redrawn = page.replace(/(?<=```mermaid\n)[^`]*(?=```)/g, () => `${diagrams.shift()}\n`)
  expect(diagrams).toEqual([])
  await expect(redrawn).toMatchFileSnapshot(PAGE)
})
