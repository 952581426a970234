import type { FileField, Params } from 'holdfast'
import { checkOptions, commonMembers, type FileOptions, type OwnRequestOptions } from './options.js'
import { headersFor, requestFor } from './own-request.js'
import type { OpenFile } from './port.js'

/** The options of `rawUpload`. */
export interface RawUploadOptions extends FileOptions, OwnRequestOptions {}

/**
 * Sends a file as the whole body of a request, after the row's write.
 *
 * @example
 * rawUpload({ request: ({ id }) => ({ method: 'PUT', path: `/findings/${id}/photo` }) })
 */
export function rawUpload(options: RawUploadOptions): FileField {
  checkOptions('rawUpload', options, ['request'], ['remove', 'conditional'])
  const { request, remove, conditional } = options
  return {
    ...commonMembers(options),
    when: 'after',
    conditional,
    remove,
    request: (upload, _, placeholder) => ({ ...requestFor(request, upload), body: { [placeholder]: true } }),
    encode(frozen, files) {
      const [placeholder, file] = [...files][0] as [string, OpenFile]
      // The remote may have added a version field to the body. As for a DELETE, that goes in the query.
      const { [placeholder]: _, ...added } = frozen.body as Params
      return {
        ...frozen,
        query: { ...frozen.query, ...added },
        headers: headersFor(frozen.headers, file),
        body: file.blob,
      }
    },
  }
}
