export type { RequestContext, RestOptions } from './options.js'
export { cursorPaging, linkPaging, numberedPaging, offsetPaging, type Paging } from './paging.js'
export { rest } from './rest.js'
export { etag, readBeforeWrite, type Versioning, versionField } from './versioning.js'
