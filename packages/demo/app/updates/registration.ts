/// <reference types="vite-plugin-pwa/vanillajs" />
// Registers the service worker that build-app.ts generates. docs/offline-page.md explains the recipe.
import { registerSW } from 'virtual:pwa-register'
import { BehaviorSubject } from 'rxjs'

const TAB_LOCK = 'holdfast-demo:open-tab'

// Each tab holds this lock until it closes, so the number of holders is the number of tabs.
void navigator.locks?.request(TAB_LOCK, { mode: 'shared' }, () => new Promise(() => {}))

/** True once the browser has downloaded a new version of the app. */
export const isUpdateReady$: BehaviorSubject<boolean> = new BehaviorSubject(false)

const activateUpdate = registerSW({
  immediate: true,
  onNeedRefresh: () => isUpdateReady$.next(true),
  onRegisterError: (error) => console.warn('The demo will not reload without a network.', error),
})

/** Reloads into the new version. Resolves to false if another tab is open, since it still needs the old files. */
export async function updateIfLastTab(stopRequests: () => Promise<void>): Promise<boolean> {
  const { held = [] } = await navigator.locks.query()
  if (held.filter(({ name }) => name === TAB_LOCK).length > 1) return false
  // A request that wakes the old service worker while it stops makes Chromium put off the update, for up to five minutes.
  await stopRequests()
  navigator.serviceWorker.addEventListener('controllerchange', () => location.reload())
  await activateUpdate()
  return true
}
