import type { JSHandle, Page } from 'playwright'
import { devtoolsOf } from '../support/browser-app.js'

/** Collects the tags that the page registers for Background Sync. By default the browser does not hear of them. */
export function recordSyncTags(page: Page, { isFiredByBrowser = false } = {}): Promise<JSHandle<string[]>> {
  return page.evaluateHandle((passOn) => {
    const { prototype } = (globalThis as any).SyncManager
    const { register } = prototype
    const tags: string[] = []
    prototype.register = async function (tag: string) {
      if (passOn) await register.call(this, tag)
      tags.push(tag)
    }
    return tags
  }, isFiredByBrowser)
}

/** Fires the `sync` event in the service worker of `origin`, as the browser would. `page` may be any page. */
export async function fireSyncEvent(page: Page, origin: string, tag: string): Promise<void> {
  const devtools = await devtoolsOf(page)
  const registrationId = await new Promise<string>((resolve) => {
    devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
      const ours = registrations.find(({ scopeURL, isDeleted }) => scopeURL.startsWith(origin) && !isDeleted)
      if (ours) resolve(ours.registrationId)
    })
    void devtools.send('ServiceWorker.enable')
  })
  await devtools.send('ServiceWorker.dispatchSyncEvent', { origin, registrationId, tag, lastChance: false })
}
