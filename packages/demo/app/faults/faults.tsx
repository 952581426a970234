import { Ban, BellOff, KeyRound, type LucideIcon, Tags, Unplug, UserLock, UserPen, WifiOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Switches } from '../../model.js'
import { api } from '../data/api.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'
import { editAsColleague, tagAsColleague } from './colleague.js'
import { useSwitches } from './use-switches.js'
import { WireLog } from './wire-log.js'

const SWITCHES: { name: keyof Switches; Icon: LucideIcon; label: string; effect: string }[] = [
  { name: 'offline', Icon: WifiOff, label: 'Go offline', effect: 'Changes wait, even through a reload' },
  { name: 'loseNextResponse', Icon: Unplug, label: 'Lose the next response', effect: 'Sent twice, applied once' },
  { name: 'rejectNextWrite', Icon: Ban, label: 'Reject the next write', effect: 'Your text is kept, with the reason' },
  { name: 'dropRings', Icon: BellOff, label: 'Drop push notices', effect: 'The next sync fills the gap' },
  { name: 'refuseSignIn', Icon: UserLock, label: 'Refuse sign-in', effect: 'Changes wait until you sign in' },
]

/** The controls that make the API misbehave, and what became of each request. */
export function Faults(): ReactNode {
  const client = useClient()
  const { switches, flip } = useSwitches()
  const known = typeof switches === 'object' ? switches : undefined

  async function expireToken(): Promise<void> {
    await api(`/switches/${client.account}/expire-token`, { method: 'POST' })
    await client.sync()
  }

  return (
    <section className="card faults" aria-labelledby="faults-title">
      <header>
        <h2 id="faults-title">Break something</h2>
        {switches === 'unreachable' && <p className="muted">No server</p>}
      </header>
      <fieldset disabled={!known} aria-labelledby="faults-title">
        {SWITCHES.map(({ name, Icon, label, effect }) => {
          const isOn = known?.[name] ?? false
          return (
            <button
              key={name}
              type="button"
              className="fault"
              role="switch"
              aria-checked={isOn}
              onClick={() => flip({ [name]: !isOn })}
            >
              <Icon />
              <span>
                {label} <small>{effect}</small>
              </span>
              <span className="toggle" />
            </button>
          )
        })}
        <div className="actions">
          <button type="button" onClick={() => void attempt(expireToken())}>
            <KeyRound />
            Expire the token
          </button>
          <button type="button" onClick={() => void attempt(editAsColleague(client))}>
            <UserPen />
            Edit as a colleague
          </button>
          <button type="button" onClick={() => void attempt(tagAsColleague(client))}>
            <Tags />
            Tag as a colleague
          </button>
        </div>
        <p className="hint muted">For a conflict: go offline, rename a task, edit as a colleague, and come back.</p>
      </fieldset>
      <WireLog />
    </section>
  )
}
