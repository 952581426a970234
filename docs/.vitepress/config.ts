import { slug } from 'github-slugger'
import { defineConfig } from 'vitepress'
import { checkAnchors } from './check-anchors.js'
import { renderAsGitHost } from './render-as-git-host.js'
import { readSidebar } from './sidebar.js'

export default defineConfig({
  title: 'holdfast',
  description: 'Makes a web app work offline against the REST API it already has.',
  head: [['link', { rel: 'icon', href: 'data:,' }]],
  markdown: {
    // GitHub's anchors, so that one link works both on the site and on a git host.
    anchor: { slugify: (heading) => slug(heading) },
    // This extension would swallow text in braces, such as `{id}`, as attributes.
    attrs: { disable: true },
    config: renderAsGitHost,
  },
  themeConfig: {
    nav: [
      { text: 'Guides', link: '/', activeMatch: '^/(?!api/)' },
      { text: 'API reference', link: '/api/', activeMatch: '^/api/' },
    ],
    sidebar: { '/': readSidebar('index.md'), '/api/': readSidebar('api/index.md') },
    outline: [2, 3],
    search: { provider: 'local', options: { detailedView: true } },
  },
  // Mermaid is large, and only a page with a diagram loads it.
  vite: { build: { chunkSizeWarningLimit: 2000 } },
  buildEnd: ({ outDir }) => checkAnchors(outDir),
})
