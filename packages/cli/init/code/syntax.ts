// Every piece of text from the document reaches the generated code through a function of this file or of source-text.ts.

import { isIdentifier, literal } from '../../source-text.js'

const LINE_WIDTH = 120
/** The longest list that stays on one line. It leaves room for a key and for indentation before it. */
const LIST_WIDTH = 70
/** Characters that end a line, cannot be seen, or change the direction in which an editor shows the code. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu

/** A template literal with one expression between two texts. */
export function template(before: string, expression: string, after: string): string {
  const [start, end] = [before, after].map((text) => literal(text).slice(1, -1).replace(/[`$]/g, '\\$&'))
  return `\`${start}\${${expression}}${end}\``
}

/** A key in an object literal or a type. Only as a computed key does `__proto__` make a field. */
export function key(name: string): string {
  if (name === '__proto__') return `[${literal(name)}]`
  return isIdentifier(name) ? name : literal(name)
}

function indent(code: string): string {
  return code.replace(/^(?=.)/gm, '  ')
}

/** An array literal, or the arguments of a call. It takes one line if that is short enough. */
export function list(open: string, items: string[], close: string): string {
  const line = open + items.join(', ') + close
  return line.length <= LIST_WIDTH && !line.includes('\n') ? line : block(open, items, close)
}

export function object(entries: string[]): string {
  const line = list('{ ', entries, ' }')
  return line.includes('\n') ? block('{', entries, '}') : entries.length === 0 ? '{}' : line
}

/** Puts each item on a line of its own. */
export function block(open: string, items: string[], close: string, separator = ','): string {
  return [open, ...items.map((item) => indent(item + separator)), close].join('\n')
}

export function lineComment(text: string): string {
  return commentLines(text)
    .map((line) => `// ${line}`)
    .join('\n')
}

export function docComment(text: string): string {
  const lines = commentLines(text)
  return lines.length === 1 ? `/** ${lines[0]} */` : ['/**', ...lines.map((line) => ` * ${line}`), ' */'].join('\n')
}

/** Wraps text that can then neither end its comment, nor hold a compiler directive such as `@ts-nocheck`. */
function commentLines(text: string): string[] {
  const words = text
    .replace(INVISIBLE, ' ')
    .replaceAll('*/', '*\\/')
    .replace(/(?<!\w)@(?=\w)/g, '\\@')
    .split(/\s+/)
    .filter(Boolean)
  const lines: string[] = []
  for (const word of words) {
    const last = lines.at(-1)
    if (last !== undefined && last.length + word.length < LINE_WIDTH - 12) lines[lines.length - 1] = `${last} ${word}`
    else lines.push(word)
  }
  return lines
}

/** A URL as one word of a shell command that the user may copy. Placeholders keep their braces. */
export function shellUrl(url: string): string {
  const encoded = url.replace(/[^\w:/.~%{}[\]-]/gu, (character) =>
    Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'),
  )
  return /[{[]/.test(encoded) ? `'${encoded}'` : encoded
}
