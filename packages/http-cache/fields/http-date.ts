const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec']
const MONTH = `(?<month>${MONTHS.join('|')})`
const TIME = '(?<hour>[01]\\d|2[0-3]):(?<minute>[0-5]\\d):(?<second>[0-5]\\d|60)'

const FORMATS = [
  `[a-z]{3}, (?<day>\\d\\d) ${MONTH} (?<year>\\d{4}) ${TIME} GMT`,
  `[a-z]{6,9}, (?<day>\\d\\d)-${MONTH}-(?<year>\\d\\d) ${TIME} GMT`,
  `[a-z]{3} ${MONTH} (?<day>[ \\d]\\d) ${TIME} (?<year>\\d{4})`,
].map((format) => new RegExp(`^${format}$`, 'i'))

/**
 * Reads the three date formats of RFC 9110 §5.6.7, and nothing else. `Date.parse` will not do: it takes
 * "Expires: 2099" for a date, where a cache must take it for "already expired".
 */
export function parseHttpDate(value: string | null): number | undefined {
  const parts = FORMATS.map((format) => format.exec(value ?? '')?.groups).find((groups) => groups !== undefined)
  if (!parts) return undefined
  const { year = '', month = '', day, hour, minute, second } = parts

  const date = new Date(0)
  date.setUTCFullYear(fullYear(year), MONTHS.indexOf(month.toLowerCase()), Number(day))
  // The 31st of a short month has rolled over into the next.
  if (date.getUTCDate() !== Number(day)) return undefined
  return date.setUTCHours(Number(hour), Number(minute), Number(second))
}

/** Two digits mean the latest such year that is at most fifty years ahead. */
function fullYear(digits: string): number {
  if (digits.length === 4) return Number(digits)
  const latest = new Date().getUTCFullYear() + 50
  return latest - ((latest - Number(digits)) % 100)
}
