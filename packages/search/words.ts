/** Scripts that are written without spaces, and Korean, which joins particles to its words. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('')
/** The long-vowel mark of Japanese belongs to no one script. */
const UNSPACED_LETTER = `[${UNSPACED}ー]`

const WORD = new RegExp(
  `(${UNSPACED_LETTER}+)|(?:(?!${UNSPACED_LETTER})[\\p{L}\\p{N}\\p{M}])+|\\p{Extended_Pictographic}|\\p{Regional_Indicator}{2}`,
  'gu',
)

/** Folding spells out some symbols, such as ™ and ½. They need spaces, or they would become part of the word before. */
const SYMBOL = /[\p{Extended_Pictographic}℠№¼-¾⅐-⅞]/gu

/** An apostrophe, or a zero-width space or non-joiner. People often leave these out when they type. */
const OPTIONAL_BREAK = /'|\u200b|\u200c/

type Fold = (text: string) => string

interface Word {
  tokens: string
  isUnspaced: boolean
}

/**
 * Follows each run of unspaced text in the index, so that a phrase cannot match across a gap. No query has this token.
 */
const END_OF_RUN = '¦'

/**
 * Splits folded text into words, each as one or more tokens with spaces between them. In a script without spaces every
 * character is a token, and a word is searched as a phrase. So it is found wherever it stands, and no dictionary is
 * needed, which would differ between browsers.
 */
function wordsOf(folded: string): Word[] {
  return Array.from(folded.matchAll(WORD), ([word, run]) => ({
    tokens: run ? [...run].join(' ') : word,
    isUnspaced: !!run,
  }))
}

function prepare(text: string, fold: Fold): string {
  return fold(text.replace(SYMBOL, ' $& '))
}

/** The words that a user has typed, each as its tokens. */
export function typedWords(text: string, fold: Fold): string[] {
  return wordsOf(prepare(text, fold)).map(({ tokens }) => tokens)
}

/** The text to index, with a space between any two tokens. "O'Brien" gives "o", "brien" and "obrien". */
export function indexedText(text: string, fold: Fold): string {
  const folded = prepare(text, fold)
  const broken = OPTIONAL_BREAK.test(folded) ? folded.split(/\s/).filter((part) => OPTIONAL_BREAK.test(part)) : []
  const joined = broken.map((part) => part.split(OPTIONAL_BREAK).join(''))
  return wordsOf([folded, ...joined].join(' '))
    .map(({ tokens, isUnspaced }) => (isUnspaced ? `${tokens} ${END_OF_RUN}` : tokens))
    .join(' ')
}
