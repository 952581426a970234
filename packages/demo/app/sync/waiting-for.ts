import type { ClientStatus, HoldfastError } from 'holdfast'

export type WaitingFor = NonNullable<ClientStatus['waitingFor']>

/** What syncing waits for, if anything. `status.waitingFor` covers only writes, so this also looks at failed pulls. */
export function waitingForOf({ waitingFor, syncing, counts, collections }: ClientStatus): WaitingFor | undefined {
  if (waitingFor) return waitingFor
  // A pull's failure is out of date once writes are being sent again, which takes long for a photo.
  if (syncing && counts.pending > 0) return undefined
  const reasons = Object.values(collections).flatMap(({ error }) => (error ? reasonOf(error) : []))
  // An answer to any pull shows that the device is not offline.
  return (['sign-in', 'retry-after', 'server', 'network'] as const).find((reason) => reasons.includes(reason))
}

function reasonOf({ code, httpStatus }: HoldfastError): WaitingFor {
  if (httpStatus === 401) return 'sign-in'
  if (httpStatus === 429) return 'retry-after'
  return code === 'request-failed' && httpStatus === undefined ? 'network' : 'server'
}
