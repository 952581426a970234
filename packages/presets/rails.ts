import { HoldfastError, type Remote } from 'holdfast'
import { linkPaging, type RequestContext, type RestOptions } from 'holdfast/rest'
import { withBracketedArrays } from './bracket-query.js'
import { itemUnder, listUnder } from './envelope.js'
import { railsForm } from './forms.js'
import { valueAt } from './json-path.js'
import { linkQueryPaging } from './link-query-paging.js'
import { type Conventions, preset } from './preset.js'
import { resourceName, singularOf } from './rails-root.js'

// Rails has no paging of its own. The gems that add it to an API send a Link header.
const paging = linkQueryPaging({ sizeParam: 'per_page', links: (response) => linkPaging().cursors(response, {}, 0) })

/**
 * A resource of Rails, as `rails generate scaffold` makes it. `root` is the key that its controller requires around the
 * attributes, by default the singular of the path's last segment. The other options are those of `rest()`, and override
 * the preset's.
 *
 * @example
 * collection({ schema: Task, refs: { project_id: 'projects', tag_ids: 'tags' }, remote: rails('/tasks') })
 */
export function rails(path: string, options: RestOptions & { root?: string } = {}): Remote {
  const name = resourceName(path)
  const { root = singularOf(name), ...restOptions } = options
  if (typeof root !== 'string' || root === '') {
    const advice = "set root to the key that the controller requires, such as 'task' for params.require(:task)"
    throw new HoldfastError('invalid-config', `rails(${JSON.stringify(path)}): ${advice}.`)
  }
  const itemOf = (body: unknown): unknown => itemUnder(root, body, options.idField)

  const conventions: Conventions = {
    paging,
    // A scaffold's responses have no envelope. `include_root_in_json` and some serializers add one.
    unwrap(body, { kind }) {
      if (kind !== 'list') return itemOf(body)
      // Other keys beside the list may describe further pages, so such a body is left for the app's own options.
      const list = Object.keys(body ?? {}).length === 1 ? listUnder(name, body) : body
      return Array.isArray(list) ? list.map(itemOf) : list
    },
    isDeadSession: isInvalidAuthenticityToken,
    classify: ({ status }, context) => (status === 404 && mayAssignIds(context) ? 'rejected' : undefined),
    // Left to itself, Rails wraps only the model's columns, and silently drops `tag_ids`. Wrapping the finished body
    // also puts a version field such as `lock_version` inside the root.
    encode: (request, { kind, isMultipart }) =>
      kind === 'create' || kind === 'update'
        ? { ...request, body: { [root]: isMultipart ? railsForm(request.body) : request.body } }
        : withBracketedArrays(request),
  }
  return preset(path, conventions, restOptions)
}

/**
 * Rails answers a wrong CSRF token with 422. In production the body is by default the same as for a failed `save!`,
 * which no sign-in would mend. So the body must name the exception, as it does in development.
 */
function isInvalidAuthenticityToken({ status, body }: { status: number; body: unknown }): boolean {
  if (status !== 422) return false
  const texts = [body, valueAt(body, 'exception'), valueAt(body, 'error')]
  return texts.some((text) => typeof text === 'string' && text.includes('ActionController::InvalidAuthenticityToken'))
}

/**
 * Rails answers 404 when `tag_ids` names a tag that has been deleted, so that answer does not show that the row itself
 * is gone. `toServer` may rename the field, so any array counts.
 */
function mayAssignIds({ kind, data }: RequestContext): boolean {
  return kind === 'update' && Object.values(data ?? {}).some((value) => Array.isArray(value) && value.length > 0)
}
