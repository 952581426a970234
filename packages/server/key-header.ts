const MAX_KEY_LENGTH = 255

// The IETF draft sends a Structured Field string. Stripe's clients send the key bare.
const QUOTED = /^"((?:[ !#-[\]-~]|\\["\\])+)"$/
// No comma: that is how a repeated header arrives.
const BARE = /^[!#-+\--~]+$/

/** What `parseKey` accepts, in words for the client. */
export const KEY_RULE = `Send one Idempotency-Key of 1 to ${MAX_KEY_LENGTH} printable ASCII characters, such as a UUID.`

/** The key in an Idempotency-Key header, quoted or bare. Undefined if the header is malformed. */
export function parseKey(header: string): string | undefined {
  const key = BARE.test(header) ? header : QUOTED.exec(header)?.[1]?.replace(/\\(.)/g, '$1')
  return key !== undefined && key.length <= MAX_KEY_LENGTH ? key : undefined
}
