// A comma inside a quoted string does not separate. A string that never closes runs to the end.
const MEMBER = /(?:"(?:\\.|[^"\\])*"?|[^,"])+/g

/** The members of a comma-separated field (RFC 9110 §5.6.1), trimmed and without empty ones. */
export function splitList(value: string | null): string[] {
  return (value?.match(MEMBER) ?? []).map((member) => member.trim()).filter((member) => member !== '')
}

/** The members of a list of field names, in lower case. */
export function fieldNames(value: string | null): string[] {
  return splitList(value).map((name) => name.toLowerCase())
}
