import { BehaviorSubject, filter, map, type Observable, of } from 'rxjs'
import type { AnyClient } from '../client.js'

const leadershipByClient = new WeakMap<AnyClient, Observable<boolean>>()

/**
 * Starts tracking whether the client is the leader. Call this when the client is created, because it may become the
 * leader before its plugins start.
 */
export function trackLeadership(client: AnyClient): void {
  const isLeading$ = new BehaviorSubject(false)
  const changes$ = client.events$.pipe(filter((event) => event.type === 'lead-changed'))
  changes$.pipe(map(({ leading }) => leading)).subscribe(isLeading$)
  leadershipByClient.set(client, isLeading$)
}

/** Whether the client's tab leads: now, and on each change. A client that is not known is taken to lead. */
export function isLeading$(client: AnyClient): Observable<boolean> {
  return leadershipByClient.get(client) ?? of(true)
}
