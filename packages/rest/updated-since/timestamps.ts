/** A time as a server writes it: ISO 8601, or the seconds, milliseconds or microseconds since 1970. */
export type Timestamp = string | number

interface ParsedTime {
  ms: number
  /** False for a date and time with no offset. It is read as UTC, so it may be hours away from the real time. */
  hasZone: boolean
}

const ISO = /^(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)(\.\d+)?( ?(?:Z|UTC|([+-])(\d\d):?(\d\d)?))?$/i
const DIGITS = /^\d+(\.\d+)?$/

/** Returns undefined if the value is not a timestamp. */
export function parseTimestamp(value: unknown): ParsedTime | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined
  if (DIGITS.test(String(value))) return { ms: Math.floor(Number(value) * msPerUnit(Number(value))), hasZone: true }
  const match = ISO.exec(String(value))
  if (!match) return undefined
  const [, date, , time, fraction = '', zone] = match
  const ms = Date.parse(`${date}T${time}Z`) + Math.floor(Number(`0${fraction}`) * 1000) - offsetMs(match)
  return Number.isNaN(ms) ? undefined : { ms, hasZone: zone !== undefined }
}

/** Writes a whole second in the same form as `example`: with its unit, or its separator, precision and offset. */
export function formatLike(example: Timestamp, ms: number): string {
  const match = ISO.exec(String(example))
  if (!match) return String(Math.round(ms / msPerUnit(Number(example))))
  const [, , separator = 'T', , fraction = '', zone = ''] = match
  const local = new Date(ms + offsetMs(match)).toISOString().slice(0, 19)
  return `${local.replace('T', separator)}${fraction.replace(/\d/g, '0')}${zone}`
}

/** The size of a number tells its unit: 10^11 is the year 5138 as seconds, and 1973 as milliseconds. */
function msPerUnit(count: number): number {
  if (count < 1e11) return 1000
  return count < 1e14 ? 1 : 0.001
}

function offsetMs(match: RegExpExecArray): number {
  const [sign, hours = 0, minutes = 0] = match.slice(6)
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000
}
