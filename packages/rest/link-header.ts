/*
 * Parses the Link header of RFC 8288, section 3:
 *
 *   Link       = #link-value
 *   link-value = "<" URI-Reference ">" *( OWS ";" OWS link-param )
 *   link-param = token BWS [ "=" BWS ( token / quoted-string ) ]
 *
 * Two common mistakes are accepted too, because their meaning is clear: a semicolon with no parameter after it, and an
 * unquoted value that is not a token, such as `type=text/html`.
 */
import { refusal } from './refusal.js'

export interface Link {
  /** The text between `<` and `>`. It may be a relative URL. */
  target: string
  /** The relation types in `rel`, in lower case. */
  relations: string[]
  /** The resource that the link starts from. If absent, that is the resource that was requested. */
  anchor: string | undefined
}

/** A list may have empty elements, so any number of commas can stand before, between and after the links. */
const SEPARATORS = /[ \t,]*/y
const TARGET = /<([^<>]*)>[ \t]*/y
const SEMICOLON = /;[ \t]*/y
const PARAMETER_NAME = /([\w!#$%&'*+.^`|~-]+)[ \t]*/y
const EQUALS = /=[ \t]*/y
const QUOTED_VALUE = /"((?:[^"\\]|\\.)*)"[ \t]*/y
/** It stops at `<`, so that a link after a missing comma is an error, and is not read as part of this value. */
const UNQUOTED_VALUE = /[^;,"<>]*/y

/**
 * Returns the links in their order. `Headers.get` joins several Link headers with commas, so they parse as one.
 * Throws if any part is malformed, because that part could be the link to the next page.
 */
export function parseLinkHeader(header: string): Link[] {
  let position = 0

  /** If `pattern` matches at `position`, moves past the match and returns its group, or else its whole text. */
  function consume(pattern: RegExp): string | undefined {
    pattern.lastIndex = position
    const match = pattern.exec(header)
    if (!match) return undefined
    position = pattern.lastIndex
    return match[1] ?? match[0]
  }

  function fail(expected: string): never {
    throw refusal(`the Link header does not follow RFC 8288: expected ${expected} at character ${position + 1}.`)
  }

  function readValue(): string {
    if (!consume(EQUALS)) return ''
    if (header[position] !== '"') return consume(UNQUOTED_VALUE)?.trimEnd() ?? ''
    return (consume(QUOTED_VALUE) ?? fail('a value with a closing quote')).replace(/\\(.)/g, '$1')
  }

  function readLink(): Link {
    const target = consume(TARGET) ?? fail('a URL between < and >')
    const parameters = new Map<string, string>()
    while (consume(SEMICOLON)) {
      const name = consume(PARAMETER_NAME)?.toLowerCase()
      if (name === undefined) continue
      const value = readValue()
      // If a parameter is repeated, only its first value counts.
      if (!parameters.has(name)) parameters.set(name, value)
    }
    if (position < header.length && header[position] !== ',') fail('a parameter or a comma')
    const relations = parameters.get('rel')?.toLowerCase().match(/\S+/g) ?? []
    return { target, relations, anchor: parameters.get('anchor') }
  }

  const links: Link[] = []
  consume(SEPARATORS)
  while (position < header.length) {
    links.push(readLink())
    consume(SEPARATORS)
  }
  return links
}
