import { KeyRound, Lock, ShieldCheck } from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import type { CurrentAccount } from '../data/current-account.js'
import { ChangePassphraseForm, ProtectForm } from './passphrase-forms.js'

/** The header's buttons that protect an account, or lock it and change its passphrase, and the dialog that they open. */
export function LockControls({ isProtected, current }: { isProtected: boolean; current: CurrentAccount }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null)
  // The form exists only while the dialog is open, so nothing that was typed stays in the page.
  const [isOpen, setOpen] = useState(false)
  const close = (): void => dialog.current?.close()

  function open(): void {
    dialog.current?.showModal()
    setOpen(true)
  }

  return (
    <div className="lock-controls">
      {isProtected ? (
        <>
          <button
            type="button"
            className="icon"
            aria-label="Change passphrase"
            title="Change passphrase"
            onClick={open}
          >
            <KeyRound />
          </button>
          <button type="button" aria-label="Lock" onClick={() => void current.lock()}>
            <Lock />
            <span className="wide-only">Lock</span>
          </button>
        </>
      ) : (
        <button type="button" aria-label="Protect with a passphrase" onClick={open}>
          <ShieldCheck />
          <span className="wide-only">Protect</span>
        </button>
      )}
      <dialog ref={dialog} aria-labelledby="lock-title" onClose={() => setOpen(false)}>
        {isOpen &&
          (isProtected ? <ChangePassphraseForm onClose={close} /> : <ProtectForm current={current} onClose={close} />)}
      </dialog>
    </div>
  )
}
