import { stripVTControlCharacters } from 'node:util'

/** Text from a document or a server could hold control characters, which would let it rewrite the user's screen. */
function printable(text: string): string {
  return stripVTControlCharacters(text).replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD')
}

/** Prints what the user asked for. It goes to standard output, so that it can be piped or saved. */
export function printResult(text: string): void {
  process.stdout.write(`${printable(text)}\n`)
}

/** Prints progress, a warning or an error. It goes to standard error, so that it stays out of a saved result. */
export function printNotice(text: string): void {
  process.stderr.write(`${printable(text)}\n`)
}
