import { readdirSync, readFileSync } from 'node:fs'
import { join, sep } from 'node:path'

const SITE = 'https://site.invalid'

/** Fails the build if a link names a heading that its page lacks. VitePress checks only that the page exists. */
export function checkAnchors(outDir: string): void {
  const pages = new Map(
    readdirSync(outDir, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.html') && file !== '404.html')
      .map((file) => [`/${file.replaceAll(sep, '/')}`, readFileSync(join(outDir, file), 'utf8')]),
  )

  function isDead({ origin, pathname, hash }: URL): boolean {
    const target = pages.get(pathname.replace(/\/$/, '/index.html'))
    return origin === SITE && !target?.includes(` id="${decodeURIComponent(hash.slice(1))}"`)
  }

  const dead = [...pages].flatMap(([path, html]) =>
    [...html.matchAll(/<a [^>]*?href="([^"]*#[^"]+)"/g)]
      .filter(([, href]) => isDead(new URL(href, SITE + path)))
      .map(([, href]) => `${path} links to ${href}`),
  )
  if (dead.length > 0) throw new Error(`These links name a heading that does not exist:\n${dead.join('\n')}`)
}
