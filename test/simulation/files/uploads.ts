import type { World } from '../world.js'
import { contentOf, tokenAt, urlOf } from './photos.js'

/** The fake server reads only JSON. So this checks an upload's bytes, and gives the JSON request that means the same. */
export async function asJsonRequest(world: World, address: string, init: RequestInit): Promise<[string, RequestInit]> {
  const [url, headers] = [new URL(address), new Headers(init.headers)]
  const upload = new Response(init.body, { headers })
  const form = headers.get('content-type')?.startsWith('multipart/') ? await upload.formData() : undefined
  const text = await ((form?.get('photo') as File | undefined) ?? upload).text()
  const [token = ''] = text.split('\r')
  world.require(text === contentOf(token), 'Files arrive whole', () => `${address} was sent ${JSON.stringify(text)}`)

  headers.set('content-type', 'application/json')
  const withBody = (fields: object): RequestInit => ({
    ...init,
    headers,
    body: JSON.stringify({ ...fields, photo: urlOf(token) }),
  })
  if (form) return [address, withBody(JSON.parse(String(form.get('json'))))]
  if (!url.pathname.endsWith('/photo')) return [address, withBody({})]
  const version = Object.fromEntries([...url.searchParams].map(([name, value]) => [name, Number(value)]))
  return [url.origin + url.pathname.replace('/photo', ''), { ...withBody(version), method: 'PATCH' }]
}

/** Where signed URLs lead, and where photos are downloaded from. */
export class Storage {
  /** The tokens of the photos that were put at a signed URL. */
  readonly uploaded = new Set<string | undefined>()

  /** Returns `undefined` for a request to the API. */
  answer(url: string): Response | undefined {
    const { pathname } = new URL(url)
    if (pathname.startsWith('/storage/')) {
      this.uploaded.add(tokenAt(pathname))
      return new Response(null)
    }
    if (!pathname.startsWith('/blobs/')) return undefined
    const bytes = new TextEncoder().encode(contentOf(tokenAt(pathname) as string))
    const headers = { 'content-type': 'image/png', 'content-length': String(bytes.length) }
    return new Response(bytes, { headers })
  }
}
