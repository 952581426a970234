import type { MarkdownRenderer } from 'vitepress'

/** Renders two things as a git host does: a `mermaid` block is a diagram, and inline code is never a Vue template. */
export function renderAsGitHost(markdown: MarkdownRenderer): void {
  const { rules } = markdown.renderer
  const { escapeHtml } = markdown.utils
  const renderFence = rules.fence

  rules.fence = (tokens, index, ...rest) => {
    const { info, content } = tokens[index]
    if (info.trim() === 'mermaid') return `<MermaidDiagram source="${escapeHtml(content)}" />`
    return renderFence(tokens, index, ...rest)
  }
  rules.code_inline = (tokens, index) => `<code v-pre>${escapeHtml(tokens[index].content)}</code>`
}
