import type { ServerId } from 'holdfast'
import { onTestFinished } from 'vitest'
import { startFaultProxy } from '../../support/fault-proxy.js'
import type { Credentials } from './credentials.js'

/** How a framework's tasks differ from the others. They have tags, and a recipe that renames no field. */
export interface FrameworkFields {
  project: string
  tags: string
  /** What the server stores for an empty string. */
  blank: '' | null
}

export interface ServerTask {
  id: ServerId
  title: string
  body: string
  projectId?: ServerId
}

/** An empty place for projects and tasks on a real server, and a colleague who works there without holdfast. */
export interface Workspace {
  /** The file in `recipes/` that connects to it. */
  recipe: 'gitea' | 'couchdb' | 'json-server' | 'django' | 'rails' | 'laravel'
  baseUrl: string
  /** Absent if the server has no credentials. */
  tokens?: { live(): Promise<Credentials>; dead(): Promise<Credentials> }
  /** Present if the recipe is a preset with no options. It then cannot look up a create whose response was lost. */
  framework?: FrameworkFields & { listTags(): Promise<{ id: ServerId; title: string }[]> }
  projects(): Promise<{ id: ServerId; title: string }[]>
  /** In the order in which the server lists them. */
  tasks(): Promise<ServerTask[]>
  addTask(title: string): Promise<ServerId>
  editTask(id: ServerId, change: Partial<ServerTask>): Promise<unknown>
  deleteTask(id: ServerId): Promise<unknown>
}

/** Calls a JSON API, and throws unless it succeeds. */
export function jsonApi(baseUrl: string, headers: Record<string, string> = {}) {
  return async (method: string, path: string, body?: unknown): Promise<any> => {
    const response = await fetch(baseUrl + path, {
      method,
      headers: { ...headers, 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`)
    return text ? JSON.parse(text) : undefined
  }
}

/** A fault proxy in front of the workspace, for the length of the test. */
export async function proxyTo({ baseUrl }: Pick<Workspace, 'baseUrl'>) {
  const proxy = await startFaultProxy(baseUrl)
  onTestFinished(proxy.stop)
  return { ...proxy, baseUrl: proxy.url + new URL(baseUrl).pathname }
}
