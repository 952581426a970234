import { type ReactNode, useEffect } from 'react'
import { Chat } from '../chat/chat.js'
import type { AccountView, CurrentAccount } from '../data/current-account.js'
import { ClientProvider } from '../data/hooks.js'
import { Faults } from '../faults/faults.js'
import { LockControls } from '../lock/lock-controls.js'
import { UnlockScreen } from '../lock/unlock-screen.js'
import { SyncSummary } from '../sync/sync-summary.js'
import { TaskList } from '../tasks/task-list.js'
import { AccountSwitch } from './account-switch.js'
import { Inspector } from './inspector.js'
import { keepFocusNearby } from './keep-focus.js'
import { Notice } from './notice.js'
import { ignoreRepeatedPresses } from './repeated-presses.js'

/** The whole page. Whatever has an account's data, such as half-typed text, is unmounted when its client closes. */
export function App({ view, current }: { view: AccountView; current: CurrentAccount }): ReactNode {
  const { account, phase } = view
  useEffect(ignoreRepeatedPresses, [])
  useEffect(keepFocusNearby, [])
  return (
    <>
      <header className="masthead">
        <div className="brand">
          <img src="/icon.svg" alt="" width="36" height="36" />
          <div>
            <h1>Holdfast</h1>
            <p>Saved on this device first. Applied exactly once.</p>
          </div>
        </div>
        <AccountSwitch current={account} onSwitch={(next) => void current.open(next)} />
        {'client' in view && (
          <ClientProvider client={view.client}>
            <LockControls isProtected={phase === 'unlocked'} current={current} />
            <SyncSummary />
          </ClientProvider>
        )}
      </header>
      {'client' in view ? (
        <ClientProvider client={view.client}>
          <main>
            <TaskList />
            <Faults />
            <Chat />
            <Inspector />
          </main>
          <Notice />
        </ClientProvider>
      ) : (
        <main className="closed" tabIndex={-1}>
          <p role="status" className="muted">
            {phase === 'encrypting' && 'Encrypting this account…'}
          </p>
          {phase === 'locked' && <UnlockScreen account={account} current={current} />}
        </main>
      )}
    </>
  )
}
