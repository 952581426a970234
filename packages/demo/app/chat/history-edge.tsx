import type { LivePager } from 'holdfast/react'
import { type ReactNode, useEffect, useRef } from 'react'
import type { Message } from '../../model.js'
import { useSyncStatus } from '../data/hooks.js'

/** The top of the chat. It loads older messages when it scrolls into view, and says why if it cannot. */
export function HistoryEdge({ pager }: { pager: LivePager<Message> }): ReactNode {
  const edge = useRef<HTMLDivElement>(null)
  const { data, prepend, retry } = pager
  const canLoad = data?.prepend.status === 'not-loading' && !data.prepend.endReached
  const oldest = data?.rows[0]?.key

  // A failed load waits to be retried, and a successful pull shows that it is worth it.
  const pulledAt = useSyncStatus().data?.collections.messages?.lastSyncedAt
  useEffect(() => {
    if (pulledAt !== undefined) void retry()
  }, [pulledAt, retry])

  // Observing starts again after each page, in case the edge is still in view.
  useEffect(() => {
    if (!canLoad || !oldest || !edge.current) return
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) void prepend()
    })
    observer.observe(edge.current)
    return () => observer.disconnect()
  }, [canLoad, oldest, prepend])

  return (
    <div className="history-edge muted" ref={edge}>
      {contentOf(pager)}
    </div>
  )
}

function contentOf({ data, error, retry }: LivePager<Message>): ReactNode {
  if (error) return error.message
  // This comes first: once the whole chat is on the page, a failed refresh is not worth showing.
  if (data?.prepend.status === 'not-loading' && data.prepend.endReached) return 'This is the start of the chat.'
  if (data?.refresh.status === 'error' || data?.prepend.status === 'error') {
    return (
      <>
        Earlier messages could not be loaded.
        <button type="button" onClick={() => void retry()}>
          Try again
        </button>
      </>
    )
  }
  return 'Loading…'
}
