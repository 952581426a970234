import type { ReactNode } from 'react'
import { Chat } from '../chat/chat.js'
import { useClient } from '../data/hooks.js'
import { Faults } from '../faults/faults.js'
import { SyncSummary } from '../sync/sync-summary.js'
import { TaskList } from '../tasks/task-list.js'
import { AccountSwitch } from './account-switch.js'
import { Inspector } from './inspector.js'
import { Notice } from './notice.js'

/** The whole page. */
export function App({ onSwitchAccount }: { onSwitchAccount(account: string): void }): ReactNode {
  const { account } = useClient()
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
        <SyncSummary />
        <AccountSwitch current={account} onSwitch={onSwitchAccount} />
      </header>
      {/* The key drops half-typed text with the account that typed it. */}
      <main key={account}>
        <TaskList />
        <Faults />
        <Chat />
        <Inspector />
      </main>
      <Notice />
    </>
  )
}
