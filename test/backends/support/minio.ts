import { randomUUID } from 'node:crypto'
import { AwsClient } from 'aws4fetch'
import { condaPackage } from './conda.js'
import { freePort, inSandbox } from './sandbox.js'

/** Starts MinIO, an S3 server, with no buckets. `s3` signs requests as its administrator. */
export async function startMinio() {
  const minio = `${await condaPackage('minio-server', '2025.01')}/bin/minio`

  return inSandbox('minio', async ({ serve }) => {
    const address = `127.0.0.1:${await freePort()}`
    const url = `http://${address}`
    const [accessKeyId, secretAccessKey] = ['holdfast', randomUUID()]
    await serve(minio, ['server', 'data', '--quiet', '--address', address], {
      env: {
        MINIO_ROOT_USER: accessKeyId,
        MINIO_ROOT_PASSWORD: secretAccessKey,
        MINIO_BROWSER: 'off',
        MINIO_UPDATE: 'off',
      },
      isReady: async () => (await fetch(`${url}/minio/health/cluster`)).ok,
      stopSignal: 'SIGKILL',
    })
    return { url, s3: new AwsClient({ accessKeyId, secretAccessKey, service: 's3', region: 'us-east-1' }) }
  })
}
