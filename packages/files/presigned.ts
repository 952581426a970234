import { type Fetch, type FileField, HoldfastError } from 'holdfast'
import { LRUCache } from 'lru-cache'
import { checkOptions, commonMembers, type FileOptions, type Upload } from './options.js'
import { headersFor } from './own-request.js'
import { type Protocol, runUpload } from './run-upload.js'

/** Where and how to put a file. `fields` are added to the body of the row's write, to name the file. */
interface SignedUpload {
  url: string
  /** Default 'PUT'. */
  method?: string
  headers?: Record<string, string>
  fields: object
}

/** The options of `presigned`. */
export interface PresignedOptions extends FileOptions {
  /**
   * Asks the API where to put the file. `fetch` is `client.fetch`. `key` is the same on every call for one file, even
   * after a restart, so an API that names the object by it never stores the file twice.
   */
  sign(upload: Omit<Upload, 'id'> & { key: string }, fetch: Fetch): Promise<SignedUpload>
}

/** Storage services refuse an expired signature with one of these. */
const EXPIRED = { 400: 'addressRefused', 401: 'addressRefused', 403: 'addressRefused' } as const

/**
 * Before the row's write, puts the file at a signed URL, without the account's credentials. An expired URL is signed
 * again.
 *
 * @example
 * presigned({ sign: async (file, fetch) => (await fetch('/uploads', { method: 'POST', body: JSON.stringify(file) })).json() })
 */
export function presigned(options: PresignedOptions): FileField {
  checkOptions('presigned', options, ['sign'])
  // A retry uses the same URL. That URL is a credential, so it is kept only in memory.
  const unfinished = new LRUCache<string, SignedUpload>({ max: 100 })
  return {
    ...commonMembers(options),
    when: 'before',
    async upload({ id, name, type, size, blob }, context) {
      let signed: SignedUpload | undefined
      const protocol: Protocol = {
        getAddress: {
          async run() {
            const isRefused = signed !== undefined
            if (isRefused) unfinished.delete(id)
            signed =
              unfinished.get(id) ??
              checked(await context.inTime(options.sign({ key: id, name, type, size }, context.fetch)))
            unfinished.set(id, signed)
            return false
          },
        },
        sendBytes: {
          refusals: EXPIRED,
          async run() {
            const { url, method = 'PUT', headers } = signed as SignedUpload
            const request = { method, path: '', url, headers: headersFor(headers, { type }), body: blob }
            await context.send(request, { isAnonymous: true })
            return true
          },
        },
      }
      await runUpload(protocol, false, context)
      unfinished.delete(id)
      return (signed as SignedUpload).fields
    },
  }
}

function checked(signed: SignedUpload): SignedUpload {
  const { url, fields } = Object(signed)
  if (typeof url === 'string' && typeof fields === 'object' && fields !== null) return signed
  throw new HoldfastError('invalid-config', 'presigned: sign must resolve to an object with a url and fields.')
}
