/** The cookies of one site, kept as a browser would keep them, and a `fetch` that uses them. */
export function cookieJar() {
  const platformFetch = globalThis.fetch
  const cookies = new Map<string, { pair: string; isHttpOnly: boolean }>()
  const join = (list: { pair: string }[]): string => list.map(({ pair }) => pair).join('; ')

  return {
    /** The value of the Cookie header. */
    header: (): string => join([...cookies.values()]),
    /** The value of `document.cookie`. */
    visibleToScripts: (): string => join([...cookies.values()].filter(({ isHttpOnly }) => !isHttpOnly)),
    clear: (): void => cookies.clear(),

    async fetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
      const headers = new Headers(init.headers)
      if (cookies.size > 0 && init.credentials !== 'omit') headers.set('Cookie', join([...cookies.values()]))
      const response = await platformFetch(url, { ...init, headers })
      for (const line of response.headers.getSetCookie()) {
        const pair = line.split(';')[0]!
        const name = pair.split('=')[0]!
        if (/; max-age=0/i.test(line)) cookies.delete(name)
        else cookies.set(name, { pair, isHttpOnly: /; httponly/i.test(line) })
      }
      return response
    },
  }
}

export type CookieJar = ReturnType<typeof cookieJar>
