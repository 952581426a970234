import type { Outcome, Request } from './calls.js'

/** A follower's question about its oldest unanswered `call`, as last sent in that `round`. */
export interface Ping {
  term: string
  caller: string
  round: number
  call: number | undefined
}

/** What the tabs on one database tell each other. A `term` is one tab's spell as leader. */
export type Message =
  /** From a follower, which wants to hear who leads, and of every commit from now on. It repeats while a call waits. */
  | { type: 'hello'; ping?: Ping }
  /** From the leader, once it has answered the calls that reached it before the ping. */
  | { type: 'pong'; ping: Ping }
  /** From the tab that holds the lead, in answer to a hello, even while it is still opening or closing the file. */
  | { type: 'alive' }
  /** From a tab that cannot open the file, to the hidden tabs that have left the queue for the lead. */
  | { type: 'leader-needed' }
  | { type: 'leader'; term: string; tab?: string }
  /** `after` is the id of the call that was sent before it, by which the leader notices a lost one. */
  | { type: 'call'; term: string; caller: string; id: number; after?: number; request: Request }
  | { type: 'answer'; caller: string; id: number; outcome: Outcome }
  /** `isParting` marks a commit that an idle leader's task makes as it stops. */
  | { type: 'committed'; caller?: string; isParting?: boolean }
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
