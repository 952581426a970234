/** Scripts that are written without spaces, and Korean, which joins particles to its words. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('')
/** The long-vowel mark of Japanese belongs to no one script. */
const UNSPACED_LETTER = `[${UNSPACED}ー]`

const WORD = new RegExp(
  `(${UNSPACED_LETTER}+)|(?:(?!${UNSPACED_LETTER})[\\p{L}\\p{N}\\p{M}])+|\\p{Extended_Pictographic}`,
  'gu',
)

/** Follows each run of unspaced text in the index, so that a phrase cannot match across a gap. No query has this token. */
const END_OF_RUN = '¦'

/**
 * Splits folded text into words, each as one or more tokens with spaces between them. In a script without spaces every
 * character is a token, and a word is searched as a phrase. So it is found wherever it stands, and no dictionary is
 * needed, which would differ between browsers.
 */
export function wordsOf(folded: string): { tokens: string; isUnspaced: boolean }[] {
  return Array.from(folded.matchAll(WORD), ([word, run]) => ({
    tokens: run ? [...run].join(' ') : word,
    isUnspaced: !!run,
  }))
}

/** The text to index, with a space between any two tokens. */
export function indexedText(folded: string): string {
  return wordsOf(folded)
    .map(({ tokens, isUnspaced }) => (isUnspaced ? `${tokens} ${END_OF_RUN}` : tokens))
    .join(' ')
}
