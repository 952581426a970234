import { TriangleAlert, X } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { Subject } from 'rxjs'

const problems$ = new Subject<string | undefined>()

/** Shows the reason if `work` fails, and tells the caller whether it succeeded. */
export function attempt(work: Promise<unknown>): Promise<boolean> {
  problems$.next(undefined)
  return work.then(
    () => true,
    (error: Error) => {
      problems$.next(error.message)
      return false
    },
  )
}

/** The last failure of `attempt`, until it is dismissed or something else is tried. */
export function Notice(): ReactNode {
  const [problem, setProblem] = useState<string>()
  // The notice is the last thing on the page, so Dismiss returns the focus to where the user was when it appeared.
  const origin = useRef<Element>(null)
  useEffect(() => {
    const subscription = problems$.subscribe((next) => {
      origin.current = document.activeElement
      setProblem(next)
    })
    return () => subscription.unsubscribe()
  }, [])

  function dismiss(): void {
    if (origin.current instanceof HTMLElement) origin.current.focus()
    setProblem(undefined)
  }

  return (
    problem && (
      <div className="notice" role="alert">
        <TriangleAlert />
        <p>{problem}</p>
        <button type="button" className="icon" aria-label="Dismiss" onClick={dismiss}>
          <X />
        </button>
      </div>
    )
  )
}
