const HIDDEN = '[hidden]'
const MAX_QUOTE_LENGTH = 300

/** A shorter secret, such as the 1 of `X-Tenant: 1`, also occurs by chance in the report's own words. */
const DISTINCTIVE_LENGTH = 8

/** Keeps credentials out of everything that is printed, even if the server sends them back. */
export class Redactor {
  readonly #everywhere: RegExp[]
  readonly #inQuotes: RegExp[]

  /**
   * @param filters The values in the list's query. One of them may be a credential under a name that is not known.
   * @param address The collection's origin and path. They are printed, so a word that is part of them is no secret.
   */
  constructor(secrets: string[], filters: string[], address: string) {
    const isWordOfAddress = (secret: string): boolean => /^[a-z]+$/i.test(secret) && address.includes(secret)
    const distinctive = secrets.filter((secret) => secret.length >= DISTINCTIVE_LENGTH && !isWordOfAddress(secret))
    this.#everywhere = patternsFor(distinctive)
    this.#inQuotes = patternsFor([...secrets, ...filters])
  }

  /** Hides the longer secrets. All output goes through it, because a name or an id from the server may hold one. */
  hide(text: string): string {
    return hideAll(text, this.#everywhere)
  }

  /** Quotes the server's text on one line. Secrets are hidden before it is shortened, which could cut one in half. */
  quote(text: string): string {
    const line = hideAll(text, this.#inQuotes)
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim()
    return `"${line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line}"`
  }
}

function hideAll(text: string, patterns: RegExp[]): string {
  return patterns.reduce((result, pattern) => result.replace(pattern, HIDDEN), text)
}

/** The longest come first, because one secret may contain another. */
function patternsFor(secrets: string[]): RegExp[] {
  const encoded = secrets
    .filter((secret) => secret.length >= DISTINCTIVE_LENGTH)
    .map((secret) => Buffer.from(secret).toString('base64').replace(/=+$/, ''))
  return [...new Set([...secrets, ...encoded])]
    .filter((secret) => secret !== '')
    .sort((a, b) => b.length - a.length)
    .map((secret) => {
      const source = Array.from(secret, spellingsOf).join('')
      return new RegExp(secret.length < 4 ? `(?<![a-z\\d])${source}(?![a-z\\d])` : source, 'giu')
    })
}

/** Matches a character as it is, after the backslashes of up to two rounds of quoting, or percent-encoded. */
function spellingsOf(character: string): string {
  if (/[a-z\d]/i.test(character)) return character
  const percentEncoded = Buffer.from(character).toString('hex').replace(/../g, '%$&')
  const inQuery = character === ' ' ? '|\\+' : ''
  return `(?:\\\\{0,3}\\u{${character.codePointAt(0)?.toString(16)}}|${percentEncoded}${inQuery})`
}
