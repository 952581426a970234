import { debianPackages } from './debian.js'
import { freePort, inSandbox } from './sandbox.js'

/** Another Python on PATH would not find Debian's packages. */
export const PYTHON = '/usr/bin/python3'

/** Generates a Django project, adds the files in `projects/django`, and serves it. */
export async function startDjango() {
  await debianPackages('python3-djangorestframework')
  return serveProject('config.test_settings')
}

/** Serves the `inspections` app instead. drf-spectacular describes it at `/api/schema/` and `/api/split-schema/`. */
export async function startDjangoWithOpenApi() {
  await debianPackages('python3-djangorestframework', 'python3-djangorestframework-spectacular', 'python3-pil')
  return serveProject('config.openapi_settings', ['countries'])
}

function serveProject(settings: string, fixtures: string[] = []) {
  return inSandbox('django', async ({ copy, run, serve }) => {
    await run(PYTHON, ['-m', 'django', 'startproject', 'config', '.'])
    await copy(new URL('../projects/django', import.meta.url))
    const env = { DJANGO_SETTINGS_MODULE: settings }
    await run(PYTHON, ['manage.py', 'migrate', '--run-syncdb'], env)
    for (const fixture of fixtures) await run(PYTHON, ['manage.py', 'loaddata', fixture], env)

    const address = `127.0.0.1:${await freePort()}`
    const url = `http://${address}`
    const isReady = async () => (await fetch(`${url}/api/me/`)).ok
    // SQLite refuses a transaction that overlaps another's write, so requests are served one at a time.
    await serve(PYTHON, ['manage.py', 'runserver', '--noreload', '--nothreading', address], { env, isReady })
    return { url }
  })
}
