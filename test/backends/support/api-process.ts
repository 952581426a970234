import { fork } from 'node:child_process'
import { once } from 'node:events'

/** Starts the example API in a process of its own. */
export async function startApiProcess(database: string) {
  const child = fork(new URL('./api-main.ts', import.meta.url), {
    execArgv: ['--import', 'tsx'],
    env: { ...process.env, DATABASE_URL: database },
  })
  const exited = once(child, 'exit')
  const died = exited.then(([code]) => Promise.reject(new Error(`The API exited with ${code} before it listened.`)))
  const [url] = await Promise.race([once(child, 'message'), died])
  return {
    url: url as string,
    /** SIGKILL: the process gets no chance to finish or roll back anything. */
    async kill(): Promise<void> {
      child.kill('SIGKILL')
      await exited
    },
  }
}
