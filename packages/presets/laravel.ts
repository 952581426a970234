import type { Remote, RemoteRequest } from 'holdfast'
import type { RestOptions } from 'holdfast/rest'
import { withBracketedArrays } from './bracket-query.js'
import { itemUnder, listUnder } from './envelope.js'
import { laravelForm } from './forms.js'
import { valueAt } from './json-path.js'
import { linkQueryPaging } from './link-query-paging.js'
import { type Conventions, preset } from './preset.js'

/** Laravel's own status for a CSRF token that does not match. An expired session fails this check first. */
const PAGE_EXPIRED = 419

const paging = linkQueryPaging({
  sizeParam: 'per_page',
  // A paginator that is returned as it is has the first form, and one inside a resource collection has the second.
  links: ({ body }) => ({
    next: valueAt(body, 'next_page_url') ?? valueAt(body, 'links', 'next'),
    previous: valueAt(body, 'prev_page_url') ?? valueAt(body, 'links', 'prev'),
    mayHaveMore: Number(valueAt(body, 'meta', 'current_page')) < Number(valueAt(body, 'meta', 'last_page')),
  }),
  // The links keep the filters and the page size only if the controller calls withQueryString().
  linksDropQuery: true,
})

/**
 * An API resource controller of Laravel, which may return models or Eloquent resources.
 * `options` are those of `rest()`, and override the preset's.
 *
 * @example
 * collection({ schema: Task, refs: { project_id: 'projects', tag_ids: 'tags' }, remote: laravel('/tasks') })
 */
export function laravel(path: string, options: RestOptions = {}): Remote {
  const conventions: Conventions = {
    paging,
    unwrap: (body, { kind }) => (kind === 'list' ? listUnder('data', body) : itemUnder('data', body, options.idField)),
    isDeadSession: ({ status }) => status === PAGE_EXPIRED,
    encode: (request, { isMultipart }) => (isMultipart ? asForm(request) : withBracketedArrays(request)),
  }
  return preset(path, conventions, options)
}

/** PHP reads a form only from a POST, so Laravel takes the real method from the field `_method`. */
function asForm(request: RemoteRequest): RemoteRequest {
  const override = request.method === 'POST' ? {} : { _method: request.method }
  return { ...request, method: 'POST', body: { ...override, ...(laravelForm(request.body) as object) } }
}
