import { type FakeServerOptions, fakeServer } from 'holdfast/testing'

/** A fake server, and a terse way to call it: `call('POST /tasks', body, headers)`. */
export function setUp(options?: FakeServerOptions) {
  const server = fakeServer(options)
  async function call(line: string, body?: unknown, headers?: Record<string, string>) {
    const [method, path] = line.split(' ')
    const response = await server.fetch(path, { method, headers, body: JSON.stringify(body) })
    const text = await response.text()
    return { status: response.status, headers: Object.fromEntries(response.headers), body: text && JSON.parse(text) }
  }
  return { server, call, tasks: server.collection('tasks') }
}
