import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it } from 'vitest'
import { root } from './checkout.js'
import { pages, readPage } from './markdown.js'

function resolves(page: string, link: string): boolean {
  const [path, anchor] = link.split('#').map(decodeURIComponent)
  const target = path ? join(dirname(page), path) : page
  if (!existsSync(join(root, target))) return false
  return !anchor || !target.endsWith('.md') || readPage(target).anchors.includes(anchor)
}

it.for(pages)('every relative link in %s leads to a file, and to a heading if it names one', (page) => {
  const relative = readPage(page).links.filter((link) => !URL.canParse(link))
  expect(relative.filter((link) => !resolves(page, link))).toEqual([])
})

it('lists every page in docs/index.md, from which the site makes its sidebar', () => {
  const listed = ['index.md', ...readPage('docs/index.md').links].map((link) => join('docs', link))
  expect(pages.filter((page) => dirname(page) !== '.' && !listed.includes(page))).toEqual([])
})

const recipes = join(root, 'test/backends/recipes')

it.for(readdirSync(recipes))('the docs show the tested %s word for word', (recipe) => {
  const page = /^(django|rails|laravel)/.test(recipe) ? 'docs/presets.md' : 'docs/recipes.md'
  const shown = readPage(page).blocks.map(({ code }) => `${code}\n`)
  expect(shown).toContain(readFileSync(join(recipes, recipe), 'utf8'))
})
