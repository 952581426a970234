import { TriangleAlert, X } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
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
  useEffect(() => {
    const subscription = problems$.subscribe(setProblem)
    return () => subscription.unsubscribe()
  }, [])
  return (
    problem && (
      <div className="notice" role="alert">
        <TriangleAlert />
        <p>{problem}</p>
        <button type="button" className="icon" aria-label="Dismiss" onClick={() => setProblem(undefined)}>
          <X />
        </button>
      </div>
    )
  )
}
