import { SendHorizontal } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { useClient, usePager } from '../data/hooks.js'
import { Composer } from '../shell/composer.js'
import { useProblemsByRow } from '../sync/use-problems-by-row.js'
import { Bubble } from './bubble.js'
import { HistoryEdge } from './history-edge.js'

/** The chat that all accounts share: in the server's order, with unsent messages at the end. */
export function Chat(): ReactNode {
  const { messages } = useClient().collections
  const pager = usePager('messages', { orderBy: { sequence: 'asc' }, pendingAt: 'end', pageSize: 20 })
  // An unsent message stands at the end whichever pages are loaded, so each problem has its row on screen.
  const problems = useProblemsByRow('messages')
  const scroller = useRef<HTMLDivElement>(null)

  function send(text: string): Promise<unknown> {
    scroller.current?.scrollTo({ top: 0 })
    return messages.create({ text })
  }

  return (
    <section className="card chat" aria-labelledby="chat-title">
      <header>
        <h2 id="chat-title">Team chat</h2>
        <p className="muted">Shared by both accounts</p>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div className="scroller history" ref={scroller} role="log" aria-label="Messages" tabIndex={0}>
        <div>
          <HistoryEdge pager={pager} />
          <ol>
            {pager.data?.rows.map((row) => (
              <Bubble key={row.key} row={row} problem={problems.get(row.key)} />
            ))}
          </ol>
        </div>
      </div>
      <Composer label="Write a message" maxLength={2000} onSave={send}>
        <SendHorizontal />
        Send
      </Composer>
    </section>
  )
}
