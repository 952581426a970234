import { escape as percentEncode } from 'node:querystring'

const HIDDEN = '[hidden]'
const MAX_QUOTE_LENGTH = 300

/** The rest of a longer message is dropped unread. */
const MAX_SEARCHED_LENGTH = 100_000

/** A shorter secret, such as the 1 of `X-Tenant: 1`, also occurs by chance in the report's own words. */
const DISTINCTIVE_LENGTH = 8

/**
 * A server may send back only a part of a secret. In its messages, a part of `DISTINCTIVE_LENGTH` is hidden. Elsewhere
 * a part must be this long, because a word in a secret may also be the name of a field in the printed options.
 */
const LONG_PART_LENGTH = 12

/** What to hide: whole secrets in any spelling, and their parts of `partLength` characters, in lower case. */
interface Search {
  patterns: RegExp[]
  parts: Set<string>
  partLength: number
}

/** Keeps credentials out of everything that is printed, even if the server sends them back. */
export class Redactor {
  readonly #everywhere: Search
  readonly #inQuotes: Search

  /**
   * @param filters The values in the list's query. One of them may be a credential under a name that is not known.
   * @param address The collection's origin and path. They are printed, so a word that is part of them is no secret.
   */
  constructor(secrets: string[], filters: string[], address: string) {
    const isWordOfAddress = (secret: string): boolean => /^[a-z]+$/i.test(secret) && address.includes(secret)
    const distinctive = secrets.filter((secret) => secret.length >= DISTINCTIVE_LENGTH && !isWordOfAddress(secret))
    this.#everywhere = searchFor(distinctive, LONG_PART_LENGTH, address)
    this.#inQuotes = searchFor([...secrets, ...filters], DISTINCTIVE_LENGTH, address)
  }

  /** Hides the longer secrets. All output goes through it, because a name or an id from the server may hold one. */
  hide(text: string): string {
    return hideAll(text, this.#everywhere)
  }

  /** Quotes the server's text on one line. Secrets are hidden before it is shortened, which could cut one in half. */
  quote(text: string): string {
    const line = hideAll(text.slice(0, MAX_SEARCHED_LENGTH), this.#inQuotes)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
    return `"${line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line}"`
  }
}

/** Every match is found before any is replaced, because one secret may overlap another. */
function hideAll(text: string, { patterns, parts, partLength }: Search): string {
  const isSecret = new Uint8Array(text.length)
  for (const pattern of patterns) {
    for (const { index, 0: match } of text.matchAll(pattern)) isSecret.fill(1, index, index + match.length)
  }
  for (const [index, part] of partsOf(text, partLength).entries()) {
    if (parts.has(part)) isSecret.fill(1, index, index + partLength)
  }
  return text.replace(/./gs, (character, index: number) => {
    if (!isSecret[index]) return character
    return isSecret[index - 1] ? '' : HIDDEN
  })
}

function searchFor(secrets: string[], partLength: number, address: string): Search {
  const encoded = secrets
    .filter((secret) => secret.length >= DISTINCTIVE_LENGTH)
    .map((secret) => Buffer.from(secret).toString('base64').replace(/=+$/, ''))
  const all = [...new Set([...secrets, ...encoded])].filter((secret) => secret !== '')
  const patterns = all.map((secret) => {
    const source = Array.from(secret, spellingsOf).join('')
    return new RegExp(secret.length < 4 ? `(?<![a-z\\d])${source}(?![a-z\\d])` : source, 'giu')
  })
  const spellings = all.flatMap((secret) => [secret, percentEncode(secret), JSON.stringify(secret).slice(1, -1)])
  const parts = new Set(spellings.flatMap((spelling) => partsOf(spelling, partLength)))
  for (const part of partsOf(address, partLength)) parts.delete(part)
  return { patterns, parts, partLength }
}

/** The part of this length that starts at each position, in lower case. */
function partsOf(text: string, length: number): string[] {
  return Array.from({ length: text.length - length + 1 }, (_, start) => text.slice(start, start + length).toLowerCase())
}

/** Matches a character as it is, after the backslashes of up to two rounds of quoting, or percent-encoded. */
function spellingsOf(character: string): string {
  if (/[a-z\d]/i.test(character)) return character
  const percentEncoded = Buffer.from(character).toString('hex').replace(/../g, '%$&')
  const inQuery = character === ' ' ? '|\\+' : ''
  return `(?:\\\\{0,3}\\u{${character.codePointAt(0)?.toString(16)}}|${percentEncoded}${inQuery})`
}
