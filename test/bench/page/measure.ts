import type { Trial } from '../workload.js'

/** Fails the trial unless the work left exactly what it should have. */
export function check(what: string, found: unknown, expected: unknown): void {
  if (found !== expected) throw new Error(`The work was not done: ${what} is ${found}, and should be ${expected}.`)
}

/** Runs `step` for each item, one after the other, and returns the milliseconds of each. */
export async function timeEach<T>(trial: Trial, items: T[], step: (item: T) => Promise<unknown>): Promise<number[]> {
  const times: number[] = []
  await trial.time(async () => {
    for (const item of items) {
      const startedAt = performance.now()
      await step(item)
      times.push(performance.now() - startedAt)
    }
  })
  return times
}

/** Resolves in a later task. */
export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}
