import type { ClientOptions } from 'holdfast'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { cookieJar } from '../support/cookie-jar.js'
import { emptyWorkspace, type Framework, signIn } from './framework.js'
import { statusesOf } from './preset.suite.js'
import { connect } from './reading.suite.js'
import { taskShapes } from './task-shapes.js'

/**
 * Signs Ada in, and queues one task in a client that uses the session recipe from docs/presets.md. The recipe's `fetch`
 * and `document.cookie` work as on a page of the server's origin.
 */
export async function openPage(framework: Framework, prefix = '/api') {
  const server = await emptyWorkspace(framework)
  const jar = cookieJar()
  const { id: account } = await signIn(framework, jar, 'Ada')
  const platformFetch = globalThis.fetch
  let interruption: (() => unknown) | undefined

  const page = {
    get cookie() {
      return jar.visibleToScripts()
    },
  }
  vi.stubGlobal('document', page)
  // Only the recipe asks for a path. The colleague in the workspace gives whole URLs, and has no part in these cookies.
  vi.stubGlobal('fetch', (url: string, init?: RequestInit) =>
    url.startsWith('/') ? jar.fetch(framework.url() + url, init) : platformFetch(url, init),
  )
  onTestFinished(() => void vi.unstubAllGlobals())

  const auth: ClientOptions<unknown>['auth'] = (await import(`../recipes/${framework.recipe}-session.ts`)).auth
  const refusals: number[] = []
  async function fetchWithCookies(url: any, init?: RequestInit): Promise<Response> {
    if (init?.method === 'POST') {
      await interruption?.()
      interruption = undefined
    }
    const response = await jar.fetch(url, init)
    if (!response.ok) refusals.push(response.status)
    return response
  }
  const http = { baseUrl: framework.url() + prefix, fetch: fetchWithCookies }
  const { client, tasks } = await connect(server, { account, auth, http })
  await tasks.create(taskShapes(server).written('Venue'))

  return {
    server,
    client,
    jar,
    refusals,
    /** Runs `action` after `whoami` and `headers` have been asked, just before the write leaves. */
    beforeTheWrite(action: () => unknown): void {
      interruption = action
    },
  }
}

/** `csrfStatus` is what the framework answers to a wrong CSRF token. */
export function describeCookieSessions(framework: Framework, csrfStatus: number): void {
  describe('with a cookie session', () => {
    it('writes with the CSRF token', async () => {
      const { server, client, refusals } = await openPage(framework)
      await client.sync()
      expect(await server.tasks()).toMatchObject([{ title: 'Venue' }])
      expect(refusals).toEqual([])
    })

    it('gets a new CSRF token by itself after the user has signed in again in another tab', async () => {
      const { server, client, jar, refusals, beforeTheWrite } = await openPage(framework)
      beforeTheWrite(() => signIn(framework, jar, 'Ada'))
      await client.sync()
      expect(refusals).toEqual([csrfStatus])
      expect(await statusesOf(client)).toEqual([])
      expect(await server.tasks()).toMatchObject([{ title: 'Venue' }])
    })

    it.for(['before the drain', 'during the drain'])('waits for sign-in if the cookies expire %s', async (when) => {
      const { server, client, jar, beforeTheWrite } = await openPage(framework)
      if (when === 'before the drain') jar.clear()
      else beforeTheWrite(jar.clear)
      await client.sync()
      expect(await statusesOf(client)).toEqual(['waiting-auth'])

      await signIn(framework, jar, 'Ada')
      await client.resumeAuth()
      await client.sync()
      expect(await server.tasks()).toMatchObject([{ title: 'Venue' }])
    })

    it('sends nothing as another user who has signed in', async () => {
      const { server, client, jar, beforeTheWrite } = await openPage(framework)
      beforeTheWrite(() => signIn(framework, jar, 'Grace'))
      await client.sync()
      expect(await statusesOf(client)).toEqual(['waiting-auth'])
      expect(await server.tasks()).toEqual([])
    })
  })
}
