import { StrictMode } from 'react'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { ACCOUNTS } from '../model.js'
import { type DemoClient, openClient } from './data/client.js'
import { ClientProvider } from './data/hooks.js'
import { App } from './shell/app.js'

const root = createRoot(document.getElementById('app') as HTMLElement)
let client: DemoClient | undefined

/** Each account has its own client and database. Closing one keeps its unsent changes for its next turn. */
function show(account: string): void {
  const previous = client
  const next = openClient(account)
  client = next
  history.replaceState(null, '', `?account=${account}`)
  // The old client leaves the screen before it closes, or its queries would show as failed for a moment.
  flushSync(() =>
    root.render(
      <StrictMode>
        <ClientProvider client={next}>
          <App onSwitchAccount={show} />
        </ClientProvider>
      </StrictMode>,
    ),
  )
  void previous?.close()
}

const asked = new URLSearchParams(location.search).get('account')
show(ACCOUNTS.find((account) => account === asked) ?? ACCOUNTS[0])

navigator.serviceWorker?.register('/service-worker.js').catch((error) => {
  console.warn('The demo will not reload without a network.', error)
})
