// Both commands print TypeScript that contains text from a document or a server. These functions keep it from becoming code.

/** Characters that end a line, cannot be seen, or change the direction in which an editor shows the code. */
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/gu

/** Whether a name can be written without quotes, as a key or after a dot. */
export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name)
}

/** A literal in TypeScript. A string always stays on one line, so it is also safe inside a line comment. */
export function literal(value: string | number | boolean): string {
  if (typeof value !== 'string') return String(value)
  const escaped = value
    .replace(/['\\]/g, '\\$&')
    .replace(UNPRINTABLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
  return `'${escaped}'`
}

/** The expression that reads a path of keys from a variable, such as `body.links?.next`. */
export function accessor(variable: string, keys: string[]): string {
  const steps = keys.map((name, index) => {
    if (isIdentifier(name)) return `${index === 0 ? '.' : '?.'}${name}`
    return `${index === 0 ? '' : '?.'}[${literal(name)}]`
  })
  return variable + steps.join('')
}
