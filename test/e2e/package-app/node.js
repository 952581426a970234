import { job } from './job.js'

const rows = await job(JSON.parse(process.argv[2]))
process.send(rows)
// The test kills this process, so the client is never closed.
process.on('disconnect', () => process.exit())
