import type { Reply } from '../http/index.js'
import type { Job } from './leader-context.js'

/** One kind of write to one collection, which is usually one endpoint. */
export function routeOf(collection: string, kind: string): string {
  return JSON.stringify([collection, kind])
}

/** Knows which endpoints hang, so that their requests cannot take every slot from the others. */
export class SlowRoutes {
  /** The collection of each route whose last request timed out. */
  readonly #slow = new Map<string, string>()
  readonly #underWay = new Map<Job[], string>()
  readonly #slots: number

  constructor(concurrency: number) {
    this.#slots = Math.max(concurrency - 1, 1)
  }

  get routes(): string[] {
    return [...this.#slow.keys()]
  }

  get collections(): string[] {
    return [...this.#slow.values()]
  }

  /**
   * How many more requests may go to slow routes now. Unless `concurrency` is 1, one slot is left for the other routes.
   */
  get freeSlots(): number {
    return this.#slots - [...this.#underWay.values()].filter((route) => this.#slow.has(route)).length
  }

  begin(jobs: Job[]): void {
    const { model, operation } = jobs[0] as Job
    this.#underWay.set(jobs, routeOf(model.name, operation.kind))
  }

  note(jobs: Job[], reply: Reply | undefined): void {
    const hasHung =
      !!reply && 'error' in reply && (reply.error.category === 'timeout' || reply.error.httpStatus === 504)
    for (const { model, operation } of jobs) {
      if (hasHung) this.#slow.set(routeOf(model.name, operation.kind), model.name)
      else if (reply?.answer && this.#slow.size > 0) this.#slow.delete(routeOf(model.name, operation.kind))
    }
  }

  end(jobs: Job[]): void {
    this.#underWay.delete(jobs)
  }
}
