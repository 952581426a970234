import { randomUUID } from 'node:crypto'
import { condaPackage } from './conda.js'
import { freePort, inSandbox } from './sandbox.js'

const settings = (directory: string, port: number) => `
WORK_PATH = ${directory}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

/** Starts Gitea 1.25 with one administrator and no repositories. Its API is under `${url}/api/v1`. */
export async function startGitea() {
  const bin = `${await condaPackage('gitea', '1.25')}/bin`

  return inSandbox('gitea', async ({ directory, write, run, serve }) => {
    const port = await freePort()
    const url = `http://127.0.0.1:${port}`
    const [username, password] = ['holdfast', randomUUID()]
    const config = ['--config', await write('app.ini', settings(directory, port))]
    const user = ['--username', username, '--password', password, '--email', 'holdfast@example.test']
    // Gitea needs git, which comes in the same prefix.
    const env = { PATH: `${bin}:${process.env.PATH}` }

    await run(`${bin}/gitea`, [...config, 'migrate'], env)
    await run(`${bin}/gitea`, [...config, 'admin', 'user', 'create', '--admin', ...user], env)
    await serve(`${bin}/gitea`, [...config, 'web'], {
      env,
      isReady: async () => (await fetch(`${url}/api/healthz`)).ok,
      stopSignal: 'SIGKILL',
    })

    // Gitea manages tokens only under a password.
    async function tokens(method: string, path: string, body?: object): Promise<Response> {
      const response = await fetch(`${url}/api/v1/users/${username}/tokens${path}`, {
        method,
        headers: { Authorization: `Basic ${btoa(`${username}:${password}`)}`, 'Content-Type': 'application/json' },
        body: JSON.stringify(body),
      })
      if (!response.ok) throw new Error(`Gitea answered ${response.status}: ${await response.text()}`)
      return response
    }

    return {
      url,
      username,
      password,
      /** A token with every scope, to send as `Authorization: token <value>`. */
      async createToken(): Promise<{ id: number; value: string }> {
        const { id, sha1 } = await (await tokens('POST', '', { name: randomUUID(), scopes: ['all'] })).json()
        return { id, value: sha1 }
      },
      /** From now on the token gets 401. */
      async revokeToken({ id }: { id: number }): Promise<void> {
        await tokens('DELETE', `/${id}`)
      },
    }
  })
}
