import { readFileSync } from 'node:fs'
import { posix } from 'node:path'
import type { DefaultTheme } from 'vitepress'

/** A link to a page, at the start of a list item. */
const ENTRY = /^- \[(?<text>[^\]]+)\]\((?<path>[^)]+\.md)\)/gm

/**
 * Makes a sidebar out of an index page, so that the pages are listed in only one place.
 * Each `##` heading becomes a group, and each list item under it that starts with a link becomes an entry.
 */
export function readSidebar(indexPage: string): DefaultTheme.SidebarItem[] {
  const source = readFileSync(new URL(`../${indexPage}`, import.meta.url), 'utf8')
  const [, ...sections] = source.split(/^## /m)
  return sections.map((section) => ({
    text: section.slice(0, section.indexOf('\n')).trim(),
    items: [...section.matchAll(ENTRY)].map(({ groups }) => ({
      text: groups.text,
      link: posix.join('/', posix.dirname(indexPage), groups.path),
    })),
  }))
}
