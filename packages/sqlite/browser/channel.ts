import type { Outcome, Request } from './calls.js'

/** What the tabs on one database tell each other. A `term` is one tab's spell as leader. */
export type Message =
  /** From a follower, which wants to hear who leads, and of every commit from now on. */
  | { type: 'hello' }
  | { type: 'leader'; term: string }
  | { type: 'call'; term: string; caller: string; id: number; request: Request }
  | { type: 'answer'; caller: string; id: number; outcome: Outcome }
  | { type: 'committed'; caller?: string }
  | { type: 'erased' }

export type Post = (message: Message) => void

/** Listens to the other tabs until `signal` aborts, and returns the function that speaks to them. */
export function openChannel(path: string, receive: (message: Message) => void, signal: AbortSignal): Post {
  const channel = new BroadcastChannel(path)
  channel.onmessage = ({ data }: MessageEvent<Message>) => receive(data)
  // A message to a page in the back/forward cache evicts it, unless its channel is closed.
  signal.addEventListener('abort', () => channel.close())
  return (message) => {
    if (!signal.aborted) channel.postMessage(message)
  }
}

export function announceErasure(path: string): void {
  const channel = new BroadcastChannel(path)
  channel.postMessage({ type: 'erased' } satisfies Message)
  channel.close()
}
