// Kills an encrypted client that saves files, sends and pulls, and checks that no write is lost, damaged or doubled.
// npm run soak:kills -- <node or chromium> <number of kills>
import { deepStrictEqual, ok } from 'node:assert'
import { setTimeout as sleep } from 'node:timers/promises'
import { serveDiaryApi } from './api.js'
import { chromiumHost, nodeHost } from './hosts.js'

const [where = '', count] = process.argv.slice(2)
const kills = Number(count)
const startHost = { node: nodeHost, chromium: chromiumHost }[where]
if (!startHost || !Number.isSafeInteger(kills) || kills < 1)
  throw new Error('Usage: npm run soak:kills -- <node or chromium> <number of kills>')

const api = await serveDiaryApi()
const host = await startHost(api.url)
const resolved: string[] = []
const failures: unknown[] = []
const startedAt = performance.now()

try {
  for (let kill = 1; kill <= kills && failures.length === 0; kill++) {
    // An outage lets the outbox grow, so that later kills strike a long drain.
    Object.assign(api.state, { isDown: kill % 10 > 7, hasNews: kill % 6 < 3 })
    let hasOpened = false
    const writesBefore = resolved.length
    const report = (what: string): void => {
      if (what === 'open') hasOpened = true
      else resolved.push(what)
    }
    await host.start(`run ${kill}`, report, (error) => failures.push(error))
    // Every fifth kill may strike while the database is opened, and recovered from the last kill.
    while (kill % 5 !== 0 && !hasOpened && failures.length === 0) await sleep(5)
    // On a busy machine the first write is slow, so some kills wait for it.
    while (kill % 5 > 2 && resolved.length === writesBefore && failures.length === 0) await sleep(5)
    await sleep(Math.random() * 500)
    await host.kill()
    if (kill % 50 === 0) console.log(`${kill} kills, ${resolved.length} writes`)
  }

  api.state.isDown = false
  const held = await host.finish()
  const texts = api.texts()
  const onServer = new Set(texts)
  const { likes, repeats, damaged } = api.state
  const likesResolved = resolved.filter((what) => what === 'like').length
  const lost = resolved.filter((what) => what !== 'like' && !onServer.has(what))
  console.table({
    kills,
    'notes resolved': resolved.length - likesResolved,
    'notes on the server': texts.length,
    'likes resolved': likesResolved,
    'likes on the server': likes,
    'requests repeated': repeats,
    seconds: Math.round((performance.now() - startedAt) / 1000),
  })
  deepStrictEqual(
    { failures, lost, damaged, doubled: texts.length - onServer.size },
    { failures: [], lost: [], damaged: [], doubled: 0 },
  )
  // A kill can come between a like's commit and its report.
  ok(likes >= likesResolved && likes <= likesResolved + kills, 'A like was lost or doubled.')
  deepStrictEqual(held, { unsent: 0, texts, likes, news: api.news(), integrity: 'ok' })
} finally {
  await host.stop()
  api.stop()
}
