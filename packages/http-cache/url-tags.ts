import { HoldfastError } from 'holdfast'

/** Gives the app's tags for the responses of a URL. */
type TagsOption = (url: URL) => string[]

/**
 * Names the groups that a URL belongs to. Storage sees only hashes and so cannot search by prefix. Each entry is
 * therefore tagged with every prefix of its URL that ends at a path segment.
 */
export class UrlTags {
  readonly #appTags: TagsOption | undefined
  readonly #lists = new Map<string, { collection: string; pattern: RegExp }>()

  constructor(appTags: TagsOption | undefined) {
    this.#appTags = appTags
  }

  /** Tags this list with the collection's name from now on. Its path may hold `{field}` placeholders. */
  addList(collection: string, list: URL): void {
    const literals = pathOf(list).split(/%7B[^/]*?%7D/)
    const source = literals.map((literal) => literal.replace(/[^\w/]/g, '\\$&')).join('[^/]+')
    this.#lists.set(`${collection} ${source}`, { collection, pattern: new RegExp(`^${source}$`) })
  }

  of(href: string): string[] {
    const url = new URL(href)
    const path = pathOf(url)
    const lists = [...this.#lists.values()].filter(({ pattern }) => pattern.test(path))
    const tags = [...lists.map(({ collection }) => collection), ...this.#fromApp(href)]
    const prefixes = [url.origin]
    for (const segment of segmentsOf(url)) prefixes.push(`${prefixes.at(-1)}/${segment}`)
    return [...new Set(tags.map(tagName)), ...prefixes]
  }

  #fromApp(href: string): string[] {
    const tags: unknown = this.#appTags ? this.#appTags(new URL(href)) : []
    if (Array.isArray(tags) && tags.every((tag) => typeof tag === 'string')) return tags
    throw new HoldfastError(
      'invalid-config',
      "The HTTP cache's `tags` must return an array of strings, or [] for none.",
    )
  }
}

/** The name that `UrlTags.of` gives to a tag. It cannot be mistaken for a prefix. */
export function tagName(tag: string): string {
  return `tag ${tag}`
}

/** The name that `UrlTags.of` gives to a prefix: the origin and the path, without a final slash. */
export function pathOf(url: URL): string {
  return [url.origin, ...segmentsOf(url)].join('/')
}

function segmentsOf({ pathname }: URL): string[] {
  return pathname.split('/').filter((segment) => segment !== '')
}
