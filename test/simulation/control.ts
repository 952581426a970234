import fc from 'fast-check'
import type { World } from './world.js'

/** Puts chance, timeouts and stray rejections under the world's control. Returns the function that gives them back. */
export function takeControl(world: World, jitterSeed: number): () => void {
  const jitter = fc.sample(fc.nat(999), { seed: jitterSeed, numRuns: 16, unbiased: true })
  const cleared = new WeakSet<object>()
  let draws = 0

  const undo = [
    replace(Math, 'random', () => (jitter[draws++ % jitter.length] as number) / 1000),
    replace(globalThis, 'setTimeout', (fire: () => void, ms: number) => {
      const timer = world.clock.sleep(ms).then((): unknown => cleared.has(timer) || fire())
      return timer
    }),
    replace(globalThis, 'clearTimeout', (timer?: object) => timer && cleared.add(timer)),
    replace(AbortSignal, 'timeout', (ms: number) => {
      const controller = new AbortController()
      setTimeout(() => controller.abort(), ms)
      return controller.signal
    }),
  ]

  const onRejection = (error: unknown): void =>
    world.require(false, 'Rejections are handled', () => Object(error).stack ?? String(error))
  process.on('unhandledRejection', onRejection)
  return () => {
    process.off('unhandledRejection', onRejection)
    for (const restore of undo) restore()
  }
}

/** A test runner's spies would record every call, and would tie the command to that runner. */
function replace<Owner extends object>(owner: Owner, name: keyof Owner, standIn: unknown): () => void {
  const original = owner[name]
  Object.assign(owner, { [name]: standIn })
  return () => {
    owner[name] = original
  }
}
