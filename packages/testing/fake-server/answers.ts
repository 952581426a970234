import type { Reply } from './messages.js'
import type { Settings } from './options.js'
import type { State } from './state.js'

/** Turns the full reply to a successful write into the one that `writeAnswer` asks for. */
export function answerWrite(state: State, full: Reply): Reply {
  switch (state.settings.writeAnswer) {
    case 'row':
      return full
    case 'empty':
      return { status: full.status === 201 ? 201 : 204, headers: full.headers }
    case 'receipt': {
      // Jobs count from 1 as rows do, so a client that takes this id for the row's finds another row.
      const id = ++state.jobs
      return { status: 202, headers: { location: `/_jobs/${id}` }, body: { id, status: 'queued' } }
    }
  }
}

/** Gives a reply the form that `htmlErrors` and `jsonType` ask for. The replies inside a batch stay JSON. */
export function formatReply(reply: Reply, { htmlErrors, jsonType }: Settings): Reply {
  const { status, headers, body } = reply
  if (status >= 400 && htmlErrors) {
    const page = `<!doctype html><title>Error ${status}</title><h1>Error ${status}</h1>`
    return { status, headers: { ...headers, 'content-type': 'text/html; charset=utf-8' }, body: page }
  }
  const isJson = status < 400 && typeof body === 'object' && !new Headers(headers).has('content-type')
  return isJson ? { ...reply, headers: { ...headers, 'content-type': jsonType } } : reply
}
