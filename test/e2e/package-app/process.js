import process from 'node:process'
import { job } from './job.js'

console.log(JSON.stringify(await job(JSON.parse(process.argv[2]))))
// The test kills this process, so the client is never closed.
process.stdin.resume().on('end', () => process.exit())
