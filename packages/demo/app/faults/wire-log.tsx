import { type ReactNode, useEffect, useState } from 'react'
import { filter, map, scan } from 'rxjs'
import { useClient } from '../data/hooks.js'
import { type Exchange, exchanges$ } from '../data/wire.js'

const SHOWN = 5

const MEANINGS: Record<number, string> = {
  200: 'saved',
  201: 'created',
  204: 'deleted',
  401: 'token expired',
  404: 'deleted meanwhile',
  412: 'changed meanwhile',
  413: 'too large',
  415: 'wrong type',
  422: 'rejected',
}

function outcomeOf({ status, isReplay }: Exchange): string {
  if (status === undefined) return 'no response'
  return `${status} ${isReplay ? 'replayed' : (MEANINGS[status] ?? '')}`
}

/** The latest writes and refused tokens, newest first. Other reads would drown them. */
export function WireLog(): ReactNode {
  const { account } = useClient()
  const [entries, setEntries] = useState<(Exchange & { id: number })[]>([])
  useEffect(() => {
    const subscription = exchanges$
      .pipe(
        filter((exchange) => exchange.account === account && (exchange.method !== 'GET' || exchange.status === 401)),
        map((exchange, id) => ({ ...exchange, id })),
        scan((shown, entry) => [entry, ...shown].slice(0, SHOWN), [] as typeof entries),
      )
      .subscribe(setEntries)
    return () => subscription.unsubscribe()
  }, [account])

  return (
    <div className="wire">
      <h3 id="wire-title">On the wire</h3>
      {entries.length === 0 && <p className="muted">Change something to see its requests.</p>}
      <ol aria-labelledby="wire-title">
        {entries.map((entry) => (
          <li key={entry.id}>
            <code>
              {entry.method} /{entry.collection}
            </code>{' '}
            <span className={entry.status && entry.status < 300 ? 'confirmed' : 'conflict'}>{outcomeOf(entry)}</span>
          </li>
        ))}
      </ol>
    </div>
  )
}
