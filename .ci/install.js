// Lets `npm start` and `npm test` work in a fresh clone: installs the dependencies if they are missing or outdated.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  execSync('npm ci --include=dev', { stdio: 'inherit' })
}
