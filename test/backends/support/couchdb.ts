import { createHmac, randomUUID } from 'node:crypto'
import { condaPackage } from './conda.js'
import { serveNginx } from './nginx.js'
import { freePort, inSandbox } from './sandbox.js'

// With no node name, Erlang opens no distribution port and starts no epmd, which would outlive the test.
const VM_ARGS = '+Bd -noinput +sbwt none +sbwtdcpu none +sbwtdio none'

const settings = (directory: string, port: number, username: string, password: string) => `
[couchdb]
single_node = true
database_dir = ${directory}/data
view_index_dir = ${directory}/data
[smoosh]
state_dir = ${directory}/data
[chttpd]
bind_address = 127.0.0.1
port = ${port}
authentication_handlers = {chttpd_auth, jwt_authentication_handler}, {chttpd_auth, default_authentication_handler}
[jwt_auth]
required_claims = exp
[jwt_keys]
hmac:_default = ${btoa(password)}
[admins]
${username} = ${password}
[log]
level = warning
`

/** Starts CouchDB 3.3 behind nginx with gzip on. `url` is nginx's, and `directUrl` is CouchDB's own. */
export async function startCouchDb() {
  const prefix = await condaPackage('couchdb', '3.3')

  return inSandbox('couchdb', async (sandbox) => {
    const port = await freePort()
    const directUrl = `http://127.0.0.1:${port}`
    const [username, password] = ['holdfast', randomUUID()]
    const headers = { Authorization: `Basic ${btoa(`${username}:${password}`)}` }
    const config = await sandbox.write('local.ini', settings(sandbox.directory, port, username, password))

    await sandbox.serve(`${prefix}/bin/couchdb`, [], {
      env: {
        COUCHDB_ARGS_FILE: await sandbox.write('vm.args', VM_ARGS),
        COUCHDB_INI_FILES: `${prefix}/lib/couchdb/etc/default.ini ${config}`,
      },
      // A single node makes its system databases after it has begun to listen.
      isReady: async () => (await fetch(`${directUrl}/_users`, { headers })).ok,
      stopSignal: 'SIGKILL',
    })

    /** A JWT for this user, to send as `Authorization: Bearer <token>`. With a negative lifetime, it has expired. */
    function token(sub: string, lifetimeSeconds: number): string {
      const claims = { sub, exp: Math.floor(Date.now() / 1000) + lifetimeSeconds }
      const parts = [{ alg: 'HS256', typ: 'JWT' }, claims].map((part) => Buffer.from(JSON.stringify(part)))
      const signed = parts.map((part) => part.toString('base64url')).join('.')
      return `${signed}.${createHmac('sha256', password).update(signed).digest('base64url')}`
    }

    return { url: await serveNginx(sandbox, directUrl), directUrl, headers, token }
  })
}
