/** A user notices a task of 50 ms on the main thread, so each slice of a loop stays far below that. */
const SLICE_MS = 5
/**
 * The clock is read only once in this many steps. So a short loop never pauses, and its order of events does not depend
 * on timing.
 */
const STEPS_PER_LOOK = 64

/** Lets other tasks run. It uses a message, because a hidden page's timers can be a minute late. */
export async function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel()
  await new Promise((resolve) => {
    port1.onmessage = resolve
    port2.postMessage(undefined)
  })
  port1.close()
}

/** Cuts a long loop into short tasks: `if (pacer.isDue()) await pacer.pause()`. */
export class Pacer {
  #steps = 0
  #since = performance.now()

  isDue(): boolean {
    return ++this.#steps % STEPS_PER_LOOK === 0 && performance.now() - this.#since > SLICE_MS
  }

  async pause(): Promise<void> {
    await nextTask()
    this.#since = performance.now()
  }
}
