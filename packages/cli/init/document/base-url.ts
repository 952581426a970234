import type { ApiDocument } from './api-document.js'
import { asArray, asNode, asText } from './json.js'
import { isWebUrl } from './source.js'

/** Stands for the API's origin in comments, if the document is a file and names no server. */
const UNKNOWN_ORIGIN = 'https://your-api.example'

/** The URL that the document's routes are appended to. It has no credentials, query or trailing slash. */
export function baseUrlOf(document: ApiDocument): string {
  const origin = isWebUrl(document.url) ? document.url.origin : UNKNOWN_ORIGIN
  const declared = document.isSwagger2 ? swaggerServer(document) : firstServer(document)
  const base = isWebUrl(document.url) ? document.url : origin
  const url = URL.canParse(declared, base) ? new URL(declared, base) : undefined
  return url && isWebUrl(url) ? url.origin + url.pathname.replace(/\/$/, '') : origin
}

function swaggerServer({ root }: ApiDocument): string {
  const schemes = asArray(root.schemes)
  const scheme = ['https', 'http'].find((name) => schemes.includes(name))
  const host = asText(root.host) ? `${scheme ? `${scheme}:` : ''}//${root.host}` : ''
  return host + (asText(root.basePath) || '/')
}

function firstServer({ root }: ApiDocument): string {
  const { url, variables } = asNode(asArray(root.servers)[0])
  return (asText(url) || '/').replace(/\{([^{}]*)\}/g, (_, name: string) => {
    const value = asNode(asNode(variables)[name]).default
    return typeof value === 'number' ? String(value) : (asText(value) ?? name)
  })
}
