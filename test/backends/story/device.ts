import { fork } from 'node:child_process'
import { once } from 'node:events'
import type { Row } from 'holdfast'
import { onTestFinished } from 'vitest'
import type { Commands, DeviceOptions } from './device-main.js'

/** One emission of a collection's `watch()`. */
export interface Screen {
  collection: string
  rows: Row<{ title: string }>[]
}

/** Starts an app in a process of its own. Everything that it shows is added to `screens`. */
export async function startDevice(options: DeviceOptions, screens: Screen[]) {
  const child = fork(new URL('./device-main.ts', import.meta.url), {
    execArgv: ['--import', 'tsx'],
    env: { ...process.env, DEVICE: JSON.stringify(options) },
  })
  const exited = once(child, 'exit')
  const calls: ((reply: { value?: any; error?: string }) => void)[] = []
  child.on('message', ({ id, screen, ...reply }: any) => (screen ? screens.push(screen) : calls[id]!(reply)))

  const nextReply = (): Promise<any> =>
    Promise.race([
      new Promise((resolve, reject) =>
        calls.push(({ value, error }) => (error ? reject(Error(error)) : resolve(value))),
      ),
      exited.then(([code, signal]) => Promise.reject(new Error(`The device exited with ${signal ?? code}.`))),
    ])

  /** SIGKILL: the process gets no chance to close or finish anything. */
  async function kill(): Promise<void> {
    child.kill('SIGKILL')
    await exited
  }

  function call<Name extends keyof Commands>(name: Name, ...args: Parameters<Commands[Name]>) {
    child.send({ id: calls.length, name, args })
    return nextReply() as ReturnType<Commands[Name]>
  }

  onTestFinished(kill)
  await nextReply()
  return { call, kill }
}
