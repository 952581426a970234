import { sqlite } from 'holdfast/sqlite'
import { type Call, commandsFor, run } from './commands.js'

const { directory, ...setup } = JSON.parse(process.argv[2]!)
const commands = commandsFor(setup, sqlite({ name: 'upgrade', directory }))

process.on('message', (call: Call) => void run(commands, call).then((reply) => process.send!(reply)))
process.send!('listening')
