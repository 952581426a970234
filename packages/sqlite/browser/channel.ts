import type { CallOutcome, CallRequest } from './pending-calls.js'

/**
 * A follower sends a ping to find out whether its oldest unanswered call, or the answer to it, was lost. `call` is the
 * id of that call. `round` counts how often the follower has sent its unanswered calls to this leader.
 */
export interface Ping {
  term: string
  caller: string
  round: number
  call: number | undefined
}

/**
 * The messages between the tabs that use one database.
 *
 * One tab, the leader, has the database file open. The others, the followers, send their calls to it. `term` is a
 * random id for one period in which one tab is the leader.
 */
export type Message =
  /**
   * A follower asks who the leader is, and to be told of every commit from now on. It sends this again at intervals
   * while one of its calls is unanswered.
   */
  | { type: 'hello'; ping?: Ping }
  /** The leader's reply to a ping. It is sent after the answers to all calls that arrived before the ping. */
  | { type: 'pong'; ping: Ping }
  /** The reply to `hello` from the tab that holds the leader lock, even while it opens or closes the file. */
  | { type: 'alive' }
  /** A tab that cannot open the file asks the hidden tabs to queue for the leader lock again. */
  | { type: 'leader-needed' }
  /** The leader announces itself when its term begins, and in reply to `hello`. */
  | { type: 'leader'; term: string; tab?: string }
  /** `after` is the id of the follower's previous call. The leader uses it to notice that a call was lost. */
  | { type: 'call'; term: string; caller: string; id: number; after?: number; request: CallRequest }
  | { type: 'answer'; caller: string; id: number; outcome: CallOutcome }
  /** `isParting` is true if a leader task made the commit while the leader was resigning because it was idle. */
  | { type: 'committed'; caller?: string; isParting?: boolean }
  | { type: 'erased' }

export type PostMessage = (message: Message) => void

/** Passes the other tabs' messages to `receive` until `signal` aborts. Returns a function that posts to those tabs. */
export function openChannel(path: string, receive: (message: Message) => void, signal: AbortSignal): PostMessage {
  const channel = new BroadcastChannel(path)
  channel.onmessage = ({ data }: MessageEvent<Message>) => receive(data)
  // The browser evicts a page from the back/forward cache if a message arrives on one of its open channels.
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
