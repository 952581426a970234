import { useEffect, useState } from 'react'
import { createScene, type Scene, type Setting } from './scene.js'

/** A scene that lives as long as the component. */
export function useScene(setting?: Setting): Scene | undefined {
  const [scene, setScene] = useState<Scene>()
  useEffect(() => {
    const created = createScene(setting)
    setScene(created)
    return () => void created.client.close()
  }, [setting])
  return scene
}
