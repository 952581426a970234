import { accessor, literal } from '../../source-text.js'
import type { FilePlan } from '../collections/plan.js'
import type { UseImport } from './remote.js'
import { object, template } from './syntax.js'

/** Writes the call of `multipart()` or `rawUpload()` for one file. */
export function printFileField({ name, urlField, upload }: FilePlan, use: UseImport): string {
  const options: string[] = []
  if (upload) {
    const [before = '', after = ''] = upload.path.split(/\{[^}]*\}/)
    const path = template(before, 'encodeURIComponent(id)', after)
    const request = (method: string): string => `({ id }) => ({ method: '${method}', path: ${path} })`
    if (upload.part !== undefined && upload.part !== name) options.push(`field: ${literal(upload.part)}`)
    options.push(`request: ${request(upload.method)}`)
    if (upload.canRemove) options.push(`remove: ${request('DELETE')}`)
  }
  if (urlField !== undefined) options.push(`url: (item) => ${accessor('item', [urlField])}`)

  const maker = use('holdfast/files', upload && upload.part === undefined ? 'rawUpload' : 'multipart')
  return `${maker}(${options.length > 0 ? object(options) : ''})`
}
