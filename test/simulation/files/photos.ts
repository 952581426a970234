import type { FileField } from 'holdfast'
import { multipart, presigned, rawUpload } from 'holdfast/files'
import type { RestOptions } from 'holdfast/rest'
import type { Setting } from '../scenario.js'

// A photo is named by a token, and its bytes follow from that token. The server's row has the photo's URL.

export const urlOf = (token: string): string => `/blobs/${token}`
export const tokenAt = (url: unknown): string | undefined =>
  typeof url === 'string' ? url.split('/').at(-1) : undefined
export const contentOf = (token: string): string => `${token}\r\n--\u0000é`
export const photoOf = (token: string): File => new File([contentOf(token)], token, { type: 'image/png' })

/** The ways in which a seed may send a task's photo. */
export const SENDING: Record<Exclude<Setting['files'], false>, () => FileField> = {
  form: () => multipart(),
  'own request': () => rawUpload({ request: ({ id }) => ({ method: 'PUT', path: `/tasks/${id}/photo` }) }),
  presigned: () =>
    presigned({ sign: async ({ name }) => ({ url: `/storage/${name}`, fields: { photo: urlOf(name) } }) }),
}

/** This API takes a form's other fields as one part of JSON, so that they keep their types. */
export const withJsonPart: RestOptions['request'] = (request, { isMultipart }) => {
  const { photo, ...fields } = Object(request.body)
  return isMultipart ? { ...request, body: { json: JSON.stringify(fields), photo } } : request
}
