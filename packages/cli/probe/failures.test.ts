import type { RequestHandler } from 'express'
import { expect, it } from 'vitest'
import { probe, writing } from './probe.suite.js'
import { serve, serveTasks } from './task-api.suite.js'

it('prints its help', async () => {
  expect(await probe('--help')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('--write'), stderr: '' })
})

it.for<[string[], string]>([
  [['second'], 'Name one collection URL'],
  [['--unknown'], '--unknown'],
  [['--write'], '--write needs a valid new row'],
  [['--body', '{"title":"Test"}'], '--body is used only with --write'],
  [['--write', '--body', '{title}'], '--body must be a JSON object'],
  [writing({ id: 1, title: 'Test' }), 'Leave the id out of --body'],
  [writing({ done: true }), '--body needs a field with free text'],
  [['--origin', 'localhost:5173'], '--origin must be a valid URL'],
  [['--base-url', '/api'], 'must start with --base-url'],
  [['--list', 'http://127.0.0.1:1/tasks'], '--list must have the same origin'],
  [['--timeout', 'soon'], '--timeout must be a number'],
  [['--header-env', 'HOLDFAST_UNSET_VARIABLE'], 'an environment variable that is set'],
])('refuses the arguments %j before it sends anything', async ([args, message]) => {
  const { url, requests } = await serveTasks()
  const { exitCode, stderr } = await probe(url, ...args)
  expect(stderr).toMatch(/^holdfast: invalid-arguments: /)
  expect(stderr).toContain(message)
  expect([exitCode, requests]).toEqual([2, []])
})

it.for<[string, RequestHandler]>([
  ['request-failed: GET was answered with 401. Give credentials', (_, response) => response.sendStatus(401)],
  ['request-failed: The list was answered with 403. Give credentials', (_, response) => response.sendStatus(403)],
  ['request-failed: The list was answered with 404 "No"', (_, response) => response.status(404).json({ detail: 'No' })],
  ['request-failed: The server answered 429', (_, response) => response.sendStatus(429)],
  ['/tasks/". The probe follows no redirect', (_, response) => response.redirect('/tasks/')],
  ['broke off a GET', (request) => request.socket.destroy()],
  ['invalid-response: The answer is HTML', (_, response) => response.send('<!DOCTYPE html><form>')],
  ['invalid-response: The answer is text', (_, response) => response.type('json').send('[{"id":')],
  ['invalid-response: The answer is empty', (_, response) => response.sendStatus(204)],
  ['invalid-response: The answer is not a list', (_, response) => response.json({ id: 1, items: [{ id: 2 }] })],
  ['invalid-response: The answer is not a list of objects', (_, response) => response.json([1, 2])],
  ['invalid-response: No id was found', (_, response) => response.json([{ title: 'Task' }])],
  ['limit-exceeded: An answer is larger than 32 MiB', (_, response) => response.end(Buffer.alloc(2 ** 25 + 1, ' '))],
  ['limit-exceeded: The JSON is nested', (_, response) => response.end('['.repeat(65) + ']'.repeat(65))],
])('fails with "%s"', async ([message, handler]) => {
  const { origin } = await serve((app) => app.use(handler))
  const { exitCode, stdout, stderr } = await probe(`${origin}/tasks`)
  expect(stderr).toContain(message)
  expect([exitCode, stdout]).toEqual([1, ''])
})

it('gives up on a body that never ends, and on a server that has stopped', async () => {
  const { origin, stop } = await serve((app) => app.use((_, response) => response.write('[')))
  expect((await probe(origin, '--timeout', '0.1')).stderr).toContain(`request-failed: ${origin} did not answer`)
  stop()
  expect((await probe(origin)).stderr).toContain(`request-failed: ${origin} could not be reached`)
})

it('waits when the server asks it to', async () => {
  let isLimited = false
  const { url } = await serveTasks((app) =>
    app.use((_, response, next) => {
      isLimited = !isLimited
      return isLimited ? response.set('Retry-After', '0').sendStatus(429) : next()
    }),
  )
  expect(await probe(url)).toMatchObject({ exitCode: 0, report: expect.stringContaining('ok Ids') })
})

it('names a file for --body that cannot be read', async () => {
  const { stderr } = await probe((await serveTasks()).url, '--write', '--body', '@no-such-file.json')
  expect(stderr).toContain('file-unavailable: The file for --body, no-such-file.json')
})
