import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { readPage } from '../release/markdown.js'

/**
 * Saves a code block of the docs in `folder`, as a reader would. `name` is the comment on the block's first line: the
 * file's path, which a comma and a remark may follow.
 */
export async function savePrintedCode(page: string, name: string, folder: string): Promise<void> {
  const block = readPage(page).blocks.find(({ code }) => code.startsWith(`// ${name}\n`))
  if (!block) throw new Error(`${page} has no block that starts with "// ${name}".`)
  await writeFile(join(folder, name.split(',')[0]!), block.code)
}
