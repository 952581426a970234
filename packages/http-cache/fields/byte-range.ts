/** Bytes `first` to `last`, both included, of a representation that is `total` bytes long. */
export interface ByteRange {
  first: number
  last: number
  total: number
}

/** What a Range field asks of `total` bytes. undefined unless that is one range, and can be satisfied. */
export function parseRange(value: string, total: number): ByteRange | undefined {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/i.exec(value) ?? []
  if (from) return checked({ first: Number(from), last: Math.min(to ? Number(to) : total, total - 1), total })
  return to ? checked({ first: Math.max(total - Number(to), 0), last: total - 1, total }) : undefined
}

/** undefined unless the Content-Range field states one range and the total. */
export function parseContentRange(value: string | null): ByteRange | undefined {
  const [, first, last, total] = /^bytes (\d{1,15})-(\d{1,15})\/(\d{1,15})$/i.exec(value ?? '') ?? []
  return total ? checked({ first: Number(first), last: Number(last), total: Number(total) }) : undefined
}

export function formatContentRange({ first, last, total }: ByteRange): string {
  return `bytes ${first}-${last}/${total}`
}

function checked(range: ByteRange): ByteRange | undefined {
  return range.first <= range.last && range.last < range.total ? range : undefined
}
