/** The longest that an answer waits for others. */
const MAX_WAIT_MS = 100

/**
 * Lets the answers of a long drain be stored together. A commit costs far more than one more operation in it, and while
 * further requests are waiting to leave, storing an answer at once would make nothing faster.
 */
export class AnswerGroups {
  readonly #size: number
  #waiting: (() => void)[] = []
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(size: number) {
    this.#size = size
  }

  /** Resolves when the group is full, has waited long enough, or is released. */
  join(): Promise<void> {
    return new Promise((resolve) => {
      this.#timer ??= setTimeout(() => this.release(), MAX_WAIT_MS)
      if (this.#waiting.push(resolve) >= this.#size) this.release()
    })
  }

  release(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
    for (const resolve of this.#waiting.splice(0)) resolve()
  }
}
