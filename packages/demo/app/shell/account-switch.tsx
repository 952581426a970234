import type { ReactNode } from 'react'
import { ACCOUNTS } from '../../model.js'

/** Chooses whose data is shown. */
export function AccountSwitch({ current, onSwitch }: { current: string; onSwitch(account: string): void }): ReactNode {
  return (
    <fieldset className="accounts">
      <legend className="visually-hidden">Account</legend>
      {ACCOUNTS.map((account) => (
        <label key={account}>
          <input type="radio" name="account" checked={account === current} onChange={() => onSwitch(account)} />
          {account}
        </label>
      ))}
    </fieldset>
  )
}
