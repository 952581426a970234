import type { Remote } from 'holdfast'
import type { RestOptions } from 'holdfast/rest'
import { isDeadDjangoSession } from './django-session.js'
import { listUnder } from './envelope.js'
import { djangoForm } from './forms.js'
import { valueAt } from './json-path.js'
import { linkQueryPaging } from './link-query-paging.js'
import { type Conventions, preset } from './preset.js'

const conventions: Conventions = {
  paging: {
    ...linkQueryPaging({
      // LimitOffsetPagination reads `limit`. That is not sent, because a view could take it for a filter.
      sizeParam: 'page_size',
      links: ({ body }) => ({
        next: valueAt(body, 'next'),
        previous: valueAt(body, 'previous'),
        // On the last page, the built-in classes send a `next` of null.
        mayHaveMore: valueAt(body, 'results') !== undefined && valueAt(body, 'next') === undefined,
      }),
    }),
    // A numbered page stops existing if enough rows are deleted after the link to it was made.
    pastEndStatus: 404,
  },
  unwrap: (body, { kind }) => (kind === 'list' ? listUnder('results', body) : body),
  isDeadSession: isDeadDjangoSession,
  encode: (request, { isMultipart }) => (isMultipart ? { ...request, body: djangoForm(request.body) } : request),
}

/**
 * A `ModelViewSet` of Django REST Framework. Its routes end in a slash, whether or not `path` does.
 * `options` are those of `rest()`, and override the preset's.
 *
 * @example
 * collection({ schema: Task, refs: { project: 'projects', tags: 'tags' }, remote: django('/tasks') })
 */
export function django(path: string, options: RestOptions = {}): Remote {
  return preset(withSlash(path), conventions, { ...options, itemPath: options.itemPath && withSlash(options.itemPath) })
}

function withSlash(path: string): string {
  // A path that is not a string is passed on, so that `rest()` reports it.
  return typeof path === 'string' ? path.replace(/\/?$/, '/') : path
}
