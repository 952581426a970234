/**
 * The accents of Latin, Greek and Cyrillic, and the vowel points of Hebrew and Arabic. Other marks change the letter.
 */
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670]/g

/**
 * Characters that only change how text is drawn, such as a soft hyphen, a variation selector, an emoji's keycap or
 * Arabic's stretching stroke. The zero-width space and non-joiner stay, because they separate words.
 */
const FORMATTING = /(?![\u200b\u200c])\p{Default_Ignorable_Code_Point}|\u20e3|\u0640/gu

/** Phones and word processors put these in place of the plain apostrophe. */
const APOSTROPHES = /[‘’ʻʼ]/g

/** Letters that Unicode does not split into a base letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = {
  ł: 'l',
  ø: 'o',
  đ: 'd',
  ð: 'd',
  ħ: 'h',
  ŧ: 't',
  ı: 'i',
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  þ: 'th',
  ς: 'σ',
}
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g')

/** Separates the parts of a sort key, and sorts before every character in them. */
const SEPARATOR = '\u0001'

/**
 * Text without case and accents, so that 'Łódź' and 'lodz' are the same. The results are stored in sort keys and search
 * indexes, so raise `FOLDING_VERSION` with any change here or in `sortKeyOf`.
 */
export function foldText(text: string): string {
  const bare = text
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(FORMATTING, '')
    .replace(APOSTROPHES, "'")
  return bare.replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] as string).normalize('NFC')
}

export const FOLDING_VERSION = 2

/**
 * A text that sorts, by code point, where people expect `text`: first by its letters and the values of its numbers,
 * then by accents, then with lower case first. SQLite cannot call `Intl.Collator`, and that offers no such key.
 */
export function sortKeyOf(text: string): string {
  const clean = text.replace(/\p{Cc}/gu, ' ').normalize('NFD')
  const [folded, lower] = [foldText(clean), clean.toLowerCase()]
  // A number sorts by how many digits it has, and then by those digits.
  const letters = folded.replace(/0*(\d+)/g, (_, digits: string) => String(digits.length).padStart(3, '0') + digits)
  const capitals = Array.from(clean, (letter) => Number(letter !== letter.toLowerCase())).join('')
  return [letters, lower === folded ? '' : lower, capitals.slice(0, capitals.lastIndexOf('1') + 1), text].join(
    SEPARATOR,
  )
}

export function textOfSortKey(key: string): string {
  return key.split(SEPARATOR).slice(3).join(SEPARATOR)
}
