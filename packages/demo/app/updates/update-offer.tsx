import { type ReactNode, useEffect, useState } from 'react'
import { isUpdateReady$, updateIfLastTab } from './registration.js'

/** Offers a new version of the app once it is on the device. Nothing reloads until the user asks. */
export function UpdateOffer({ stopRequests }: { stopRequests(): Promise<void> }): ReactNode {
  const [isReady, setIsReady] = useState(false)
  const [isRefused, setIsRefused] = useState(false)
  useEffect(() => {
    const subscription = isUpdateReady$.subscribe(setIsReady)
    return () => subscription.unsubscribe()
  }, [])
  return (
    isReady && (
      <aside className="update-offer" aria-label="New version">
        <p role="status">
          {isRefused ? 'Close the other tabs of this app first.' : 'A new version is ready. Saved changes are kept.'}
        </p>
        <button
          type="button"
          onClick={() => void updateIfLastTab(stopRequests).then((isUpdating) => setIsRefused(!isUpdating))}
        >
          Update and reload
        </button>
      </aside>
    )
  )
}
