import { type FileField, HoldfastError } from 'holdfast'
import { checkOptions, commonMembers, type FileOptions } from './options.js'
import { mediaTypeOf } from './own-request.js'
import type { OpenFile, UploadContext } from './port.js'
import { type Protocol, runUpload } from './run-upload.js'

/** The options of `tus`. */
export interface TusOptions extends FileOptions {
  /** Where uploads are created: a path below `baseUrl`, or a whole URL. Only `baseUrl`'s origin is sent credentials. */
  endpoint: string
  /** The fields that name the finished upload in the body of the row's write. */
  fields(uploadUrl: string): object
}

const VERSION = { 'Tus-Resumable': '1.0.0' }

/** A proxy that buffers requests passes on nothing of one that is cut off, so the file is sent in parts. */
const PART_BYTES = 8 * 2 ** 20

const GONE = { 403: 'addressRefused', 404: 'addressRefused', 410: 'addressRefused' } as const

/**
 * Before the row's write, uploads the file by the tus protocol (https://tus.io). After a failure or a restart, it goes
 * on from the last byte that the server has.
 *
 * @example
 * tus({ endpoint: '/uploads', fields: (uploadUrl) => ({ video: uploadUrl }) })
 */
export function tus(options: TusOptions): FileField {
  checkOptions('tus', options, ['endpoint', 'fields'])
  return {
    ...commonMembers(options),
    when: 'before',
    upload: async (file, context) => options.fields(await upload(options.endpoint, file, context)),
  }
}

/** Resolves to the URL of the finished upload. */
async function upload(endpoint: string, file: OpenFile, context: UploadContext): Promise<string> {
  let url = context.remembered ?? ''
  let offset = 0

  /** Takes the server's offset, and returns whether that is the end of the file. */
  function moveTo(headers: Headers, least: number): boolean {
    offset = Number(requiredHeader(headers, 'Upload-Offset'))
    if (Number.isInteger(offset) && offset >= least && offset <= file.size) return offset === file.size
    throw new HoldfastError(
      'invalid-config',
      "tus: the server's Upload-Offset does not fit the bytes that were sent. Check that endpoint names a tus server.",
    )
  }

  const protocol: Protocol = {
    getAddress: {
      async run() {
        const metadata = `filename ${base64(file.name)},filetype ${base64(mediaTypeOf(file))}`
        const headers = { ...VERSION, 'Upload-Length': String(file.size), 'Upload-Metadata': metadata }
        const target = /^https?:/i.test(endpoint) ? { path: '', url: endpoint } : { path: endpoint }
        const answer = await context.send({ method: 'POST', ...target, headers })
        url = new URL(requiredHeader(answer.headers, 'Location'), answer.url).href
        offset = 0
        await context.remember(url)
        return file.size === 0
      },
    },
    askOffset: {
      refusals: GONE,
      run: async () => moveTo((await context.send({ method: 'HEAD', path: '', url, headers: VERSION })).headers, 0),
    },
    sendBytes: {
      refusals: { ...GONE, 409: 'offsetRefused' },
      async run() {
        const headers = {
          ...VERSION,
          'Upload-Offset': String(offset),
          'Content-Type': 'application/offset+octet-stream',
        }
        const body = file.blob.slice(offset, offset + PART_BYTES)
        const answer = await context.send({ method: 'PATCH', path: '', url, headers, body }, { offset })
        return moveTo(answer.headers, offset + 1)
      },
    },
  }
  await runUpload(protocol, url !== '', context)
  return url
}

function requiredHeader(headers: Headers, name: string): string {
  const value = headers.get(name)
  if (value) return value
  const advice = 'If the server is on another origin, add it to Access-Control-Expose-Headers'
  throw new HoldfastError('invalid-config', `tus: the answer has no ${name} header. ${advice}.`)
}

function base64(text: string): string {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)))
}
