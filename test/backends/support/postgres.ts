import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import pg from 'pg'
import { condaPackage } from './conda.js'
import { freePort, inSandbox } from './sandbox.js'

/** The system's PostgreSQL if it has one, and otherwise conda-forge's. */
async function findPrograms(): Promise<string> {
  const bin = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim()
  // pg_config also comes with the client libraries alone.
  return bin && existsSync(`${bin}/initdb`) ? bin : `${await condaPackage('postgresql', '18')}/bin`
}

/** Starts an empty PostgreSQL. `url` holds its credentials. */
export async function startPostgres() {
  const bin = await findPrograms()

  return inSandbox('postgres', async ({ write, run, serve }) => {
    const [port, password] = [await freePort(), randomUUID()]
    const urlOf = (database: string) => `postgres://holdfast:${password}@127.0.0.1:${port}/${database}`
    const url = urlOf('postgres')

    async function administer(sql: string): Promise<true> {
      const client = new pg.Client(url)
      await client.connect()
      await client.query(sql).finally(() => client.end())
      return true
    }

    const account = ['--username=holdfast', '--auth=scram-sha-256', `--pwfile=${await write('password', password)}`]
    await run(`${bin}/initdb`, ['--pgdata=data', '--encoding=UTF8', '--no-sync', ...account])
    await serve(`${bin}/postgres`, ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''], {
      isReady: () => administer('SELECT 1'),
      // SIGTERM would wait for every client to leave.
      stopSignal: 'SIGINT',
    })

    return {
      url,
      /** Makes another empty database, and returns its URL. */
      async createDatabase(): Promise<string> {
        const name = `test_${randomUUID().replaceAll('-', '')}`
        await administer(`CREATE DATABASE ${name}`)
        return urlOf(name)
      },
    }
  })
}
