/** The arithmetic mean. */
export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

/** The middle value, or the mean of the middle two. */
export function median(values: number[]): number {
  const sorted = values.toSorted((one, other) => one - other)
  return mean(sorted.slice((sorted.length - 1) >> 1, (sorted.length >> 1) + 1))
}

/** The mean of the middle half. It ignores outliers as a median does, and sees between the clock's 0.1 ms steps. */
export function typical(values: number[]): number {
  const quarter = values.length >> 2
  return mean(values.toSorted((one, other) => one - other).slice(quarter, values.length - quarter))
}
