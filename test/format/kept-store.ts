import { copyFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Store } from 'holdfast'
import { sqlite } from 'holdfast/sqlite'
import { onTestFinished } from 'vitest'

/** A store in which the account 'format' has a copy of a kept database. `file` is relative to this folder. */
export async function keptStore(file: string): Promise<Store> {
  const directory = mkdtempSync(join(tmpdir(), 'holdfast-'))
  onTestFinished(() => rmSync(directory, { recursive: true }))
  const store = sqlite({ name: 'format', directory })
  await (await store.open('format')).close()
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((name) => join(directory, name))
  const database = files.find((name) => name.endsWith('.sqlite'))!
  for (const name of files.filter((name) => name.startsWith(database))) rmSync(name)
  copyFileSync(join(import.meta.dirname, file), database)
  return store
}
