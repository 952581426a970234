import { sqlite } from 'holdfast/sqlite'
import { type Call, commandsFor, run } from './commands.js'

const setup = JSON.parse(new URLSearchParams(location.search).get('setup')!)
const commands = commandsFor(setup, sqlite({ name: 'upgrade' }))

Object.assign(globalThis, { run: (call: Call) => run(commands, call) })
