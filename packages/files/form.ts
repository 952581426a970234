import { mediaTypeOf } from './own-request.js'
import type { OpenFile } from './port.js'

/**
 * Writes a body as multipart/form-data. `files` has the file for each placeholder in it. `FormData` is not used,
 * because it draws a new boundary each time, and a repeated request must have the same bytes.
 */
export function encodeForm(body: unknown, files: Map<string, OpenFile>, boundary: string): Blob {
  const fields = Object.entries(Object(body)).flatMap(([name, value]) => flatten(name, value))
  // A server that reads the form as a stream needs the other fields before it can decide where a file goes.
  fields.sort(([, a], [, b]) => Number(files.has(a)) - Number(files.has(b)))
  const parts = fields.flatMap(([name, text]): BlobPart[] => {
    const start = `--${boundary}\r\nContent-Disposition: form-data; name="${quoted(name)}"`
    const file = files.get(text)
    if (!file) return [`${start}\r\n\r\n${text}\r\n`]
    const fileName = quoted(file.name.replace(/[/\\]/g, '_'))
    return [`${start}; filename="${fileName}"\r\nContent-Type: ${mediaTypeOf(file)}\r\n\r\n`, file.blob, '\r\n']
  })
  return new Blob([...parts, `--${boundary}--\r\n`])
}

/**
 * A nested field is named `a[b]`. An array repeats its name, and numbers the objects in it unless that name ends in
 * `[]`. A form cannot say null, so such a field is left out.
 */
function flatten(name: string, value: unknown): [name: string, text: string][] {
  if (value === null || value === undefined) return []
  if (typeof value !== 'object') return [[name, String(value)]]
  if (!Array.isArray(value))
    return Object.entries(value).flatMap(([key, each]) =>
      flatten(name + key.replace(/^(.*?)(\[\])?$/s, '[$1]$2'), each),
    )
  const isNumbered = !name.endsWith('[]') && value.some((each) => typeof each === 'object' && each !== null)
  return value.flatMap((each, index) => flatten(isNumbered ? `${name}[${index}]` : name, each))
}

/** Escapes quotes and line breaks as browsers do, and other control characters in the same way. */
function quoted(text: string): string {
  return text.replace(/["\p{Cc}]/gu, encodeURIComponent)
}
