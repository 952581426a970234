import type { Remote } from 'holdfast'
import type { RestOptions } from 'holdfast/rest'
import { type CookieJar, cookieJar } from '../support/cookie-jar.js'
import { type Credentials, headersFor } from './credentials.js'
import { type FrameworkFields, jsonApi, type Workspace } from './workspace.js'

/** One of the projects in `projects/`, and its preset. Every one of them has its cookie routes under /api. */
export interface Framework {
  recipe: 'django' | 'rails' | 'laravel'
  preset(path: string, options?: RestOptions): Remote
  fields: FrameworkFields
  /** The server's origin, once it has started. */
  url(): string
  /** The prefix of the routes that take `credentials`. */
  prefix: string
  /** What every route ends in. */
  suffix: '' | '/'
  /** What an app sends after a sign-in that gave this token and these cookies. */
  credentials(token: string, jar: CookieJar): Credentials
}

/** Signs a user in, and keeps their cookies in `jar`. */
export async function signIn({ url, suffix }: Framework, jar: CookieJar, name: string) {
  const response = await jar.fetch(`${url()}/api/sign-in${suffix}?name=${name}`, { method: 'POST' })
  return (await response.json()) as { id: string; token: string }
}

/** Empties the framework's tables, and returns them as a workspace. */
export async function emptyWorkspace(framework: Framework) {
  const { recipe, fields, url, prefix, suffix } = framework
  async function openSession(jar = cookieJar()): Promise<Credentials> {
    return framework.credentials((await signIn(framework, jar, crypto.randomUUID())).token, jar)
  }
  const call = jsonApi(url() + prefix, { ...headersFor(await openSession()), Accept: 'application/json' })

  async function api(method: string, path: string, data?: object, query = ''): Promise<any> {
    const root = path.split('/')[1]!.slice(0, -1)
    const body = await call(method, path + suffix + query, data && recipe === 'rails' ? { [root]: data } : data)
    return body?.data ?? body
  }

  /** Reads numbered pages until one is the last, or brings nothing new because the list is not paged. */
  async function list(path: string): Promise<any[]> {
    const rows = new Map<unknown, unknown>()
    for (let page = 1; ; page++) {
      const body = await api('GET', path, undefined, `?page=${page}`)
      const before = rows.size
      for (const row of body.results ?? body) rows.set(row.id, row)
      if (body.next === null || rows.size === before) return [...rows.values()]
    }
  }

  for (const path of ['/findings', '/tasks', '/projects', '/tags']) {
    for (const { id } of await list(path)) await api('DELETE', `${path}/${id}`)
  }

  const workspace: Workspace = {
    recipe,
    baseUrl: url() + prefix,
    framework: { ...fields, listTags: () => list('/tags') },
    tokens: {
      live: () => openSession(),
      async dead() {
        const jar = cookieJar()
        const credentials = await openSession(jar)
        await jar.fetch(`${url()}/api/sign-out${suffix}`, { method: 'POST' })
        return credentials
      },
    },
    projects: () => list('/projects'),
    tasks: async () => (await list('/tasks')).map(({ created_at, updated_at, ...task }) => task),
    addTask: async (title) => (await api('POST', '/tasks', { title, body: '' })).id,
    editTask: (id, change) => api('PATCH', `/tasks/${id}`, change),
    deleteTask: (id) => api('DELETE', `/tasks/${id}`),
  }
  return { ...workspace, api, list }
}
