import { useEffect, useMemo, useState } from 'react'
import { catchError, concatMap, defer, filter, map, merge, of, Subject, timer } from 'rxjs'
import type { Switches } from '../../model.js'
import { api } from '../data/api.js'
import { useClient } from '../data/hooks.js'
import { exchanges$ } from '../data/wire.js'

/** Another tab may flip a switch too. */
const POLL_MS = 3000

interface SwitchState {
  /** Absent until the API has answered, and 'unreachable' while there really is no network. */
  switches?: Switches | 'unreachable'
  flip(change: Partial<Switches>): void
}

/** The faults that the API stages for this account. */
export function useSwitches(): SwitchState {
  const client = useClient()
  const [switches, setSwitches] = useState<SwitchState['switches']>()
  const flips$ = useMemo(() => new Subject<Partial<Switches>>(), [])

  useEffect(() => {
    async function exchange(change: Partial<Switches>): Promise<Switches> {
      const now = await api<Switches>(`/switches/${client.account}`, { method: 'PATCH', body: change })
      // This plays the browser's `online` event, which a staged outage does not cause.
      if (change.offline !== undefined) client.sync().catch(() => {})
      return now
    }
    // A write may have used up a one-time switch.
    const writes$ = exchanges$.pipe(filter(({ method }) => method !== 'GET'))
    const reads$ = merge(timer(0, POLL_MS), writes$).pipe(map(() => ({})))
    // One at a time, so that an old answer never undoes a flip.
    const subscription = merge(flips$, reads$)
      .pipe(concatMap((change) => defer(() => exchange(change)).pipe(catchError(() => of('unreachable' as const)))))
      .subscribe(setSwitches)
    return () => subscription.unsubscribe()
  }, [client, flips$])

  return { switches, flip: (change) => flips$.next(change) }
}
