/** A task as the XML and GraphQL servers hold it. */
export interface StoredTask {
  id: string
  title: string
  body: string
}

/** The message with which both servers refuse an empty title. */
export const TITLE_REQUIRED = 'A title is required.'

/** The rows behind a test server. A test changes them directly to play a colleague. */
export class TaskTable {
  readonly #rows = new Map<string, StoredTask>()
  #lastId = 0

  list(): StoredTask[] {
    return [...this.#rows.values()]
  }

  get(id: string): StoredTask | undefined {
    return this.#rows.get(id)
  }

  add(fields: Partial<StoredTask>): StoredTask {
    const task = { title: '', body: '', ...fields, id: String(++this.#lastId) }
    this.#rows.set(task.id, task)
    return task
  }

  edit(id: string, fields: Partial<StoredTask>): StoredTask | undefined {
    const task = this.get(id)
    return task && Object.assign(task, fields)
  }

  remove(id: string): StoredTask | undefined {
    const task = this.get(id)
    this.#rows.delete(id)
    return task
  }
}
