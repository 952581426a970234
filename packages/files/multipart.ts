import { type FileField, HoldfastError } from 'holdfast'
import { encodeForm } from './form.js'
import { checkOptions, commonMembers, type FileOptions, type OwnRequestOptions } from './options.js'
import { requestFor, withContentType } from './own-request.js'

/** The options of `multipart`. */
export interface MultipartOptions extends FileOptions, Partial<OwnRequestOptions> {
  /** The name of the form's part that holds the file. Default: the file's name in `files`. */
  field?: string
}

/**
 * Sends a file as multipart/form-data, in the row's own create or update. With `request`, it goes in a request of its
 * own after that, and the fields of that request's `body` become further parts.
 *
 * @example
 * collection({ schema: Finding, remote: django('/findings'), files: { photo: multipart() } })
 */
export function multipart(options: MultipartOptions = {}): FileField {
  checkOptions('multipart', options, [], ['field', 'request', 'remove', 'conditional'])
  const { field, request, remove, conditional } = options
  if (!request && conditional !== undefined)
    throw new HoldfastError('invalid-config', 'multipart: conditional applies only together with request.')
  return {
    ...commonMembers(options, field),
    when: request ? 'after' : 'with',
    serverName: field,
    conditional,
    remove,
    request:
      request &&
      ((upload, name, placeholder) => {
        const own = requestFor(request, upload)
        return { ...own, body: { ...(own.body as object), [field ?? name]: placeholder } }
      }),
    encode: (frozen, files, boundary) => ({
      ...frozen,
      headers: withContentType(frozen.headers, `multipart/form-data; boundary=${boundary}`),
      body: encodeForm(frozen.body, files, boundary),
    }),
  }
}
