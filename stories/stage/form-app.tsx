import { type ReactNode, useEffect, useState } from 'react'
import { describe, RowsApp } from './apps.js'
import type { Scene } from './scene.js'

/** The rows, and below them the Row that the scene's open form holds. */
export function FormApp({ scene: { form$ } }: { scene: Scene }): ReactNode {
  const [opened, setOpened] = useState(form$.value)
  useEffect(() => {
    const subscription = form$.subscribe(setOpened)
    return () => subscription.unsubscribe()
  }, [form$])
  return (
    <>
      <RowsApp />
      {opened && <p className="card">{`The form was opened on “${describe(opened.data)}”.`}</p>}
    </>
  )
}
