import { collection } from 'holdfast'
import { multipart } from 'holdfast/files'
import { rest } from 'holdfast/rest'
import { z } from 'zod'

/** The app that wrote the kept database in this folder. Its server has one task with a photo, and confirms every write. */
export function filesApp() {
  const requests: { method: string; key: string | null; body: string }[] = []
  async function fetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const request = new Request(input, init)
    const { method, url, headers } = request
    requests.push({ method, key: headers.get('idempotency-key'), body: await request.text() })
    if (url.endsWith('.png')) return new Response('downloaded', { headers: { 'content-type': 'image/png' } })
    if (method === 'GET') return Response.json([{ id: 1, title: 'Cached', photo: '/1.png' }])
    if (app.isFailing) throw new TypeError('The answer was lost.')
    return Response.json({ id: requests.length + 1, title: 'Sent', photo: `/${requests.length + 1}.png` })
  }
  const tasks = collection({
    schema: z.object({ title: z.string() }),
    remote: rest('/tasks', { idempotency: true }),
    files: { photo: multipart() },
  })
  const options = {
    account: 'format',
    collections: { tasks },
    http: { baseUrl: 'https://api.test', fetch },
    now: () => 1e12,
  }
  const app = { requests, options, isFailing: false }
  return app
}
