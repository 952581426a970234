import { ofetch } from 'ofetch'
import { expect, onTestFinished, test } from 'vitest'
import { launchBrowser } from '../support/browser-app.js'
import { PUMP, setUpDemo, VALVES } from './demo-harness.js'
import { type DemoPage, eventually } from './demo-page.js'

const { browser, newServer, startedServer } = setUpDemo()

test('npm start prints the URL of the app', async () => {
  expect(await ofetch(startedServer().origin)).toContain('<title>Holdfast demo</title>')
})

test('a task edited twice offline and by a colleague needs one decision, although the connection drops', async () => {
  const server = startedServer()
  const app = await server.open()
  const before = await server.tasks()
  const answer = await app.page.request.get(`${server.origin}/api/switches/field`)
  expect(answer.headers().connection).toBe('keep-alive')

  await app.flip('Go offline', true)
  await app.rename(PUMP, 'Replace the seal')
  await app.untilSummary('Offline, 1 change saved here')
  await app.edit('Replace the seal', { Title: 'Replace the whole pump', Notes: 'Order one first' })
  await app.editAsColleague()
  await app.add('Return the spares')
  await app.flip('Lose the next response', true)
  await app.flip('Go offline', false)

  await app.untilStatus('Return the spares', 'Synced')
  expect(await app.wire()).toEqual(expect.arrayContaining(['POST /tasks 201 replayed', 'POST /tasks no response']))
  await app.untilSummary('1 change to review')
  expect(await app.sides()).toEqual({ mine: ['Replace the whole pump'], theirs: [`${PUMP} by Friday`] })
  await app.flip('Lose the next response', true)
  await app.press('Keep mine')
  await app.untilSummary('All changes synced')

  expect((await app.wire()).slice(0, 2)).toEqual(['PATCH /tasks 200 replayed', 'PATCH /tasks no response'])
  const decided = { title: 'Replace the whole pump', notes: 'Order one first', done: false }
  expect(await server.tasks()).toEqual([
    ...before.map((task) => (task.title === PUMP ? decided : task)),
    { title: 'Return the spares', notes: '', done: false },
  ])
  await eventually(app.titles).toEqual(await server.titles())
})

test('six tabs share one event stream and all sync, also after the leading tab closes', async () => {
  const server = await newServer()
  const tabs: DemoPage[] = []
  while (tabs.length < 6) tabs.push(await server.open())
  const [leader, ...others] = tabs as [DemoPage, ...DemoPage[]]
  const streams = async (apps: DemoPage[]) => (await Promise.all(apps.map((app) => app.openStreams()))).sort()
  await eventually(leader.openStreams).toBe(1)
  expect(await streams(others)).toEqual([0, 0, 0, 0, 0])

  await others.at(-1)!.add('From the last tab')
  await server.colleague.edit(PUMP, { title: 'Rung through the first tab' })
  for (const app of tabs) {
    await app.untilStatus('From the last tab', 'Synced')
    await app.task('Rung through the first tab').waitFor()
  }

  await leader.page.close()
  await eventually(() => streams(others)).toEqual([0, 0, 0, 0, 1])
  await server.colleague.edit(VALVES, { title: 'Rung through another tab' })
  for (const app of others) await app.task('Rung through another tab').waitFor()
})

test('says what an unsent change is waiting for', async () => {
  const server = await newServer()
  const app = await server.open()
  let refusal: { status: number; headers?: Record<string, string> } | undefined = { status: 500 }
  await app.page.route('**/api/tasks', (route) => (refusal ? route.fulfill(refusal) : route.continue()))
  await app.add('Held back')
  await app.untilSummary('Waiting for the server, 1 change saved here')
  refusal = { status: 429, headers: { 'Retry-After': '2' } }
  await app.press('Sync now')
  await app.untilSummary('Paused by the server, 1 change saved here')
  refusal = undefined
  await app.untilSummary('All changes synced')
})

test('reloads with no server, and then applies each write once despite a dead token and a lost response', async () => {
  const server = await newServer()
  const app = await server.open()
  const before = await app.titles()
  await app.page.evaluate(() => navigator.serviceWorker.ready)

  await server.whileDown(async () => {
    await app.add('Written with no server')
    const devtools = await browser().context.newCDPSession(app.page)
    await devtools.send('Network.clearBrowserCache')
    await app.page.reload()
    await app.untilStatus('Written with no server', 'Pending')
    await app.untilSummary('Offline, 1 change saved here')
    await app.history.getByText('No problem. Log it as you go.').waitFor()
  })
  await app.press('Sync now')
  await app.untilStatus('Written with no server', 'Synced')

  await app.flip('Go offline', true)
  await app.add('Written offline')
  await Promise.all([app.page.waitForResponse('**/expire-token'), app.press('Expire the token')])
  await app.flip('Lose the next response', true)
  await app.flip('Go offline', false)
  await app.untilStatus('Written offline', 'Synced')

  expect(await app.wire()).toContain('POST /tasks 201 replayed')
  expect((await app.wire()).join()).toContain('401 token expired')
  await app.switchNamed('Lose the next response', false).waitFor()
  const after = [...before, 'Written with no server', 'Written offline']
  expect(await server.titles()).toEqual(after)
  expect(await app.titles()).toEqual(after)
})

test('shows conflicts and rejections accessibly, and lets the user settle them', async () => {
  const server = await newServer()
  const app = await server.open()
  async function clash(title: string, mine: string): Promise<void> {
    await app.flip('Go offline', true)
    await app.rename(title, mine)
    await app.editAsColleague()
    await app.flip('Go offline', false)
    await app.untilStatus(mine, 'Conflict')
  }
  await clash(PUMP, 'Replace the whole pump')
  await clash(VALVES, 'Grease the valves')
  await app.flip('Reject the next write', true)
  await app.add('Refused at first')
  await app.task('Refused at first').getByText('The server refused this change').waitFor()

  const pump = app.task('Replace the whole pump')
  expect(await app.sides(pump)).toEqual({ mine: ['Replace the whole pump'], theirs: [`${PUMP} by Friday`] })

  expect(await app.seriousAxeFindings()).toEqual([])
  await app.page.emulateMedia({ colorScheme: 'dark' })
  await app.page.setViewportSize({ width: 360, height: 740 })
  expect(await app.seriousAxeFindings()).toEqual([])
  expect(await app.page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360)

  await pump.getByRole('button', { name: 'Keep mine' }).press('Enter')
  await app.task('Grease the valves').getByRole('button', { name: 'Keep theirs' }).press('Enter')
  await app.press('Send again')
  await app.untilSummary('All changes synced')
  const titles = await server.titles()
  expect(titles).toEqual(expect.arrayContaining(['Replace the whole pump', `${VALVES} by Friday`, 'Refused at first']))
  await eventually(app.titles).toEqual(titles)
})

test("keeps an account's unsent change to itself until that account is back", async () => {
  const server = await newServer()
  const app = await server.open()
  await app.flip('Go offline', true)
  await app.add('Only for the field')

  await app.page.getByRole('radio', { name: 'office' }).check()
  expect(await app.titles()).not.toContain('Only for the field')
  await app.untilSummary('All changes synced')
  await eventually(app.titles).toEqual(['Order two pump filters', 'Send the inspection report'])

  await app.page.getByRole('radio', { name: 'field' }).check()
  await app.untilStatus('Only for the field', 'Pending')
  await app.flip('Go offline', false)
  await app.untilStatus('Only for the field', 'Synced')
  expect(await server.titles('field')).toContain('Only for the field')
  expect(await server.titles('office')).toHaveLength(2)
})

test("brings two profiles' chats to the server's order although doorbells are dropped", async () => {
  const server = await newServer()
  const otherProfile = await launchBrowser()
  onTestFinished(() => otherProfile.stop())
  const [field, office] = await Promise.all([server.open('field'), server.open('office', otherProfile)])
  const tail = (app: DemoPage, length: number) => eventually(async () => (await app.messages()).slice(-length))
  await Promise.all([field.flip('Drop push notices', true), office.flip('Drop push notices', true)])

  await field.flip('Go offline', true)
  await field.say('Typed first')
  await field.say('Typed second')
  await field.history.getByRole('listitem').last().getByText('Pending').waitFor()
  await office.say('Arrived first')
  await office.history.getByText('#84').waitFor()
  await field.flip('Go offline', false)
  await tail(field, 3).toEqual(['Arrived first', 'Typed first', 'Typed second'])
  await field.history.getByText('#86').waitFor()

  // The one ring that gets through makes up for the three that did not.
  await office.flip('Drop push notices', false)
  await field.say('This one rings')
  for (const app of [field, office])
    await tail(app, 4).toEqual(['Arrived first', 'Typed first', 'Typed second', 'This one rings'])
})

test('loads older messages on scrolling up, and keeps the one in view where it is', async () => {
  const server = await newServer()
  const { history, messages } = await server.open()
  await eventually(messages).toHaveLength(20)

  for (const length of [40, 60, 80, 83]) {
    const moved = await history.evaluate(async (scroller) => {
      scroller.scrollTop = -scroller.scrollHeight
      const oldest = scroller.querySelector('li')!
      const before = oldest.getBoundingClientRect().top
      let furthest = 0
      for (let framesAfter = 0; framesAfter < 3; framesAfter += oldest.previousElementSibling ? 1 : 0) {
        await new Promise(requestAnimationFrame)
        furthest = Math.max(furthest, Math.abs(oldest.getBoundingClientRect().top - before))
      }
      return furthest
    })
    expect(moved).toBeLessThan(1)
    expect(await messages()).toHaveLength(length)
  }
  await history.getByText('This is the start of the chat.').waitFor()
  expect((await messages())[0]).toBe('How is station 1?')

  // Nor does a new message move the one that is being read.
  const reading = history.getByText('How is station 20?')
  await reading.scrollIntoViewIfNeeded()
  const { y } = (await reading.boundingBox())!
  await server.call('office', '/messages', { text: 'Meanwhile' })
  await eventually(messages).toHaveLength(84)
  expect(Math.abs((await reading.boundingBox())!.y - y)).toBeLessThan(1)
})
