import { sqlite } from 'holdfast/sqlite'
import type { PageSetup } from './main.js'
import { tasksApp } from './tasks.js'

const { directory, session, ...setup }: PageSetup & { directory: string } = JSON.parse(process.argv[2]!)
const app = tasksApp(setup, {
  store: sqlite({ name: 'tasks', directory }),
  auth: { headers: () => ({ Authorization: `Bearer ${session.accessToken}` }) },
})

// Each message is a list of titles to add. The reply comes once the outbox has been drained.
process.on('message', (titles: string[]) => {
  void app
    .add(...titles)
    .then(() => app.client.sync())
    .then(({ counts }) => process.send!(counts.pending))
})
await app.client.ready()
process.send!('ready')
