import { StrictMode } from 'react'
import { flushSync } from 'react-dom'
import { createRoot } from 'react-dom/client'
import { ACCOUNTS } from '../model.js'
import { CurrentAccount } from './data/current-account.js'
import { App } from './shell/app.js'
import { UpdateOffer } from './updates/update-offer.js'

const root = createRoot(document.getElementById('app') as HTMLElement)

const current: CurrentAccount = new CurrentAccount((view) => {
  history.replaceState(null, '', `?account=${view.account}`)
  flushSync(() =>
    root.render(
      <StrictMode>
        <UpdateOffer stopRequests={() => current.leave()} />
        <App view={view} current={current} />
      </StrictMode>,
    ),
  )
})

const asked = new URLSearchParams(location.search).get('account')
void current.open(ACCOUNTS.find((account) => account === asked) ?? ACCOUNTS[0])
