import { condaPackage } from './conda.js'
import { freePort, type Sandbox } from './sandbox.js'

const settings = (port: number, upstream: string) => `
daemon off;
pid nginx.pid;
events {}
http {
  access_log off;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path nginx-${kind};`).join('\n')}
  gzip on;
  gzip_types application/json text/plain;
  server {
    listen 127.0.0.1:${port};
    client_max_body_size 64m;
    location / {
      proxy_pass ${upstream};
      proxy_buffering off;
    }
  }
}
`

/** Puts nginx in front of `upstream`, and returns its URL. It gzips responses, which makes their ETags weak. */
export async function serveNginx({ directory, write, serve }: Sandbox, upstream: string): Promise<string> {
  const nginx = `${await condaPackage('nginx', '1.30')}/bin/nginx`
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const config = await write('nginx.conf', settings(port, upstream))
  await serve(nginx, ['-p', directory, '-e', 'stderr', '-c', config], { isReady: async () => (await fetch(url)).ok })
  return url
}
