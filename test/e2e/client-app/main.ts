/// <reference types="vite/client" />
import { backgroundSync, manualScheduler, timerScheduler } from 'holdfast/scheduler'
import { sqlite } from 'holdfast/sqlite'
import type { Session } from '../../../packages/demo/model.js'
import { RequestQueue } from '../../../packages/scheduler/request-queue.js'
import workerUrl from './service-worker.ts?worker&url'
import { findSession, headers, saveSession } from './sessions.js'
import { type Setup, type TasksApp, tasksApp } from './tasks.js'

const schedulers = { timerScheduler, manualScheduler, backgroundSync }

export interface PageSetup extends Setup {
  /** Signs in, unless the account is signed in already. */
  session: Session
  scheduler?: keyof typeof schedulers
}

declare global {
  const todo: TasksApp
  /** Opens the client as `todo`. */
  function start(setup: PageSetup): Promise<void>
  /** Resolves to the script's URL once the worker is active. */
  function installServiceWorker(): Promise<string>
  /** The code of the error that a call rejects with, which the test's side would not get. */
  function outcomeOf(call: Promise<unknown>): Promise<string>
  /** How many requests the service worker holds for the account. */
  function countParcels(account: string): Promise<number>
  /** The content of every file in OPFS. */
  function storedFiles(): Promise<string[]>
}

async function start({ session, scheduler = 'timerScheduler', ...setup }: PageSetup): Promise<void> {
  if (!(await findSession(session.account))) await saveSession(session)
  async function refresh(account: string): Promise<boolean> {
    const body = JSON.stringify({ refreshToken: (await findSession(account))?.refreshToken })
    const response = await fetch(`${setup.baseUrl}/sessions/refresh`, { method: 'POST', body })
    if (response.ok) await saveSession(await response.json())
    return response.ok
  }
  const store = sqlite({ name: 'tasks' })
  const todo = tasksApp(setup, { store, auth: { headers, refresh }, scheduler: schedulers[scheduler]() })
  Object.assign(globalThis, { todo })
  await todo.client.ready()
}

async function textsIn(folder: FileSystemDirectoryHandle): Promise<string[]> {
  const texts: string[] = []
  for await (const entry of folder.values()) {
    if (entry instanceof FileSystemDirectoryHandle) texts.push(...(await textsIn(entry)))
    else texts.push(await (await (entry as FileSystemFileHandle).getFile()).text())
  }
  return texts
}

Object.assign(globalThis, {
  start,
  async installServiceWorker() {
    await navigator.serviceWorker.register(workerUrl)
    return (await navigator.serviceWorker.ready).active!.scriptURL
  },
  outcomeOf: (call: Promise<unknown>) =>
    call.then(
      () => 'resolved',
      (error) => error.code,
    ),
  countParcels: async (account: string) =>
    (await new RequestQueue('', account).transactIfExists((transaction) => transaction.all()))?.length ?? 0,
  storedFiles: async () => textsIn(await navigator.storage.getDirectory()),
})
