import type { IdentifiedTask } from '../tasks.js'

/** How the server behaves during a trial. */
export interface Setup {
  latencyMs?: number
  /** The number of tasks in its list. */
  listed?: number
}

/** The writes that have reached the server since it was set up. */
export interface Received {
  writes: number
  distinct: number
}

/** The benchmark's server, and the page's connection to it. */
export class Api {
  readonly url: string
  readonly #fetch = window.fetch.bind(window)
  #isOnline = true

  // The browser's own offline mode would also keep the page from loading its workers.
  constructor(url: string) {
    this.url = url
    Object.defineProperty(navigator, 'onLine', { get: () => this.#isOnline })
    window.fetch = (...request) =>
      this.#isOnline ? this.#fetch(...request) : Promise.reject(new TypeError('Failed to fetch'))
  }

  /** Cuts or restores `fetch`, and tells the page as the browser would. */
  setOnline(isOnline: boolean): void {
    this.#isOnline = isOnline
    window.dispatchEvent(new Event(isOnline ? 'online' : 'offline'))
  }

  async setUp(setup: Setup): Promise<void> {
    await this.#fetch(`${this.url}/control`, { method: 'PUT', body: JSON.stringify(setup) })
  }

  async received(): Promise<Received> {
    return (await this.#fetch(`${this.url}/control`)).json()
  }

  /** The request that holdfast makes for a create, for the peers that leave requests to the app. */
  createRequest(task: IdentifiedTask): Request {
    const headers = { 'content-type': 'application/json', 'idempotency-key': task.id }
    return new Request(`${this.url}/tasks`, { method: 'POST', headers, body: JSON.stringify(task) })
  }

  create(task: IdentifiedTask): Promise<IdentifiedTask> {
    return answerTo(this.createRequest(task))
  }

  createAll(tasks: IdentifiedTask[]): Promise<unknown> {
    const headers = { 'content-type': 'application/json' }
    return answerTo(new Request(`${this.url}/batch`, { method: 'POST', headers, body: JSON.stringify(tasks) }))
  }

  /** Hands each page of the server's list to `store`. */
  async list(store: (tasks: IdentifiedTask[]) => Promise<unknown>): Promise<void> {
    for (let from: string | null = '0'; from !== null; ) {
      const page: { items: IdentifiedTask[]; next: string | null } = await answerTo(`${this.url}/tasks?from=${from}`)
      await store(page.items)
      from = page.next
    }
  }
}

async function answerTo(request: Request | string): Promise<any> {
  const response = await fetch(request)
  if (!response.ok) throw new Error(`The server answered ${response.status}.`)
  return response.json()
}
