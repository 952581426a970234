import { startApi } from '../../../packages/demo/api/index.js'

// It must not outlive a test run that is itself killed.
process.on('disconnect', () => process.exit())

const { url } = await startApi({ database: process.env.DATABASE_URL! })
process.send!(url)
