import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import GithubSlugger from 'github-slugger'
import { marked, type Token } from 'marked'
import { root } from './checkout.js'

/** The manual's pages, relative to the checkout. */
export const pages: string[] = ['.', 'docs', 'docs/reference'].flatMap((folder) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name)),
)

/** What a page holds. `line` is the line of a block's opening fence. */
export function readPage(path: string) {
  const source = readFileSync(join(root, path), 'utf8')
  const slugger = new GithubSlugger()
  const page = {
    blocks: [] as { language: string; code: string; line: number }[],
    links: [] as string[],
    anchors: [] as string[],
  }
  const fences = [...source.matchAll(/^[ >]*```+[^`\s]/gm)].map(
    ({ index }) => source.slice(0, index).split('\n').length,
  )

  void marked.walkTokens(marked.lexer(source), (token) => {
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href)
    if (token.type === 'heading') page.anchors.push(slugger.slug(textOf(token)))
    if (token.type === 'code' && token.lang) {
      page.blocks.push({ language: token.lang.split(' ')[0], code: token.text, line: fences[page.blocks.length] ?? 0 })
    }
  })
  return page
}

function textOf(token: Token): string {
  return 'tokens' in token && token.tokens ? token.tokens.map(textOf).join('') : 'text' in token ? token.text : ''
}
