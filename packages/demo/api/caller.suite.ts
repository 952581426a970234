import { onTestFinished } from 'vitest'
import { startApi } from './index.js'

export type NewDatabase = () => string | Promise<string>

export const task = (title = 'Water the plants') => ({ title, notes: '', done: false })

/** The body of `POST /photos`. It is encoded once, so that a repeat has the same bytes. */
export async function photoForm(taskId: string, bytes: Uint8Array<ArrayBuffer>, type = 'image/png'): Promise<Blob> {
  const form = new FormData()
  form.set('taskId', taskId)
  form.set('name', 'leak.png')
  form.set('image', new File([bytes], 'leak.png', { type }))
  return new Response(form).blob()
}

/** A terse way to call the API over HTTP: `call('POST /tasks', body, headers)`. */
export function caller(url: string, always: Record<string, string> = {}) {
  return async (line: string, body?: unknown, headers?: Record<string, string>) => {
    const [method, path] = line.split(' ')
    const init = {
      method,
      headers: { ...always, ...headers },
      body: body instanceof Blob ? body : JSON.stringify(body),
    }
    const response = await fetch(url + path, init)
    const text = await response.text()
    return { status: response.status, headers: Object.fromEntries(response.headers), body: text && JSON.parse(text) }
  }
}

export async function signIn(url: string, account: string) {
  const { body: session } = await caller(url)('POST /sessions', { account })
  const headers = { Authorization: `Bearer ${session.accessToken}` }
  return Object.assign(caller(url, headers), { session, headers })
}

/** Starts the API for the length of one test, with two accounts signed in. */
export async function setUp(newDatabase: NewDatabase = () => ':memory:') {
  const { url, close } = await startApi({ database: await newDatabase() })
  onTestFinished(close)
  return { url, anyone: caller(url), home: await signIn(url, 'home'), work: await signIn(url, 'work') }
}
