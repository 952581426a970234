import { randomBytes } from 'node:crypto'
import { debianPackages } from './debian.js'
import { freePort, inSandbox } from './sandbox.js'

const PHP = '/usr/bin/php'

/** Serves the Laravel project in `projects/laravel`. */
export async function startLaravel() {
  await debianPackages('php-laravel-framework', 'php-sqlite3', 'php-cli')
  return inSandbox('laravel', async ({ copy, run, serve }) => {
    await copy(new URL('../projects/laravel', import.meta.url))
    await run('mkdir', ['bootstrap/cache', 'storage'])
    const env = { APP_KEY: `base64:${randomBytes(32).toString('base64')}` }
    await run(PHP, ['database/migrate.php'], env)

    const address = `127.0.0.1:${await freePort()}`
    const url = `http://${address}`
    const isReady = async () => (await fetch(`${url}/api/me`)).ok
    await serve(PHP, ['-S', address, '-t', 'public'], { env, isReady })
    return { url }
  })
}
