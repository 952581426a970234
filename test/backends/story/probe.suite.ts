import type { Params } from 'holdfast'
import { expect } from 'vitest'
import { z } from 'zod'
import {
  clientFor,
  expectWritesToWork,
  headerArguments,
  type Run,
  reportOn,
  writing,
} from '../../../packages/cli/probe/probe.suite.js'
import { headersFor } from './credentials.js'
import type { Workspace } from './workspace.js'

const Task = z.object({ title: z.string(), body: z.string().nullish() })

/** Gives an empty workspace more tasks than the frameworks put on one page. */
export async function withTasks<Server extends Workspace>(server: Server): Promise<Server> {
  for (let task = 1; task <= 7; task++) await server.addTask(`Task ${task}`)
  return server
}

/** Probes a list of tasks, and checks that the rows are unchanged and that a client pulls them with the options. */
export async function probeList(server: Workspace, path: string, args: string[] = [], params?: Params) {
  const headers = headersFor(await server.tokens?.live())
  const before = await server.tasks()
  const run = await reportOn(server.baseUrl + path, '--base-url', server.baseUrl, ...headerArguments(headers), ...args)
  expect(await server.tasks()).toEqual(before)

  const device = clientFor(run, headers, Task)
  await device.tasks.pull({ params })
  expect(await device.titles()).toEqual(before.map(({ title }) => title).sort())
  return { ...run, device }
}

/** The same with `--write`. The client must then also create, update and delete a row. */
export async function probeWrites(server: Workspace, path: string, args: string[] = [], params?: Params): Promise<Run> {
  const run = await probeList(server, path, [...writing(), ...args], params)
  await expectWritesToWork(run.device, server.tasks)
  return run
}
