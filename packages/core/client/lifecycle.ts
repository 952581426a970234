import { withCourier } from '../background/index.js'
import { closedError, type Emit, HoldfastError } from '../model/index.js'
import { CallGate } from './call-gate.js'
import { LOGOUT_LOCK, SignedOut, signOut, type UnsentChoice } from './logout.js'
import { type Opening, openClient } from './open.js'
import type { OpenClient } from './open-client.js'
import type { AnyClientOptions } from './options.js'
import type { Ending } from './plugin-host.js'
import type { CoreHooks } from './plugins/core-hooks.js'

type StopPlugins = (ending: Ending) => Promise<void>

interface LifecycleCallbacks {
  startPlugins(): StopPlugins
  onOpened(): void
  onEnded(): void
}

/** Opens a client and ends it. It ends on `close`, on `logout`, or when another tab logs out or migrates the data. */
export class Lifecycle {
  readonly gate: CallGate
  readonly #options: AnyClientOptions
  readonly #callbacks: LifecycleCallbacks
  readonly #coreHooks: CoreHooks[]
  readonly #emit: Emit
  readonly #life = new AbortController()
  /** `undefined` if the client could not be opened. */
  readonly #running: Promise<(OpenClient & { stopPlugins: StopPlugins }) | undefined>
  #ending: Promise<void> | undefined

  constructor(opening: Omit<Opening, 'lifetime' | 'onFenced'>, callbacks: LifecycleCallbacks) {
    const { emit } = opening
    this.#options = opening.options
    this.#callbacks = callbacks
    this.#coreHooks = opening.hooks
    this.#emit = emit
    const opened = openClient({ ...opening, lifetime: this.#life.signal, onFenced: (reason) => void this.#end(reason) })
    this.#running = opened.then(
      (opened) => {
        const stopPlugins = callbacks.startPlugins()
        callbacks.onOpened()
        void opened.connection.persist().then((granted) => emit({ type: 'persistence-answered', granted }))
        return { ...opened, stopPlugins }
      },
      (error) => void emit({ type: 'storage-failed', code: error?.code }),
    )
    this.gate = new CallGate(opened, this.#life.signal)
  }

  close(): Promise<void> {
    return this.#end(closedError())
  }

  async logout(unsent: UnsentChoice): Promise<void> {
    if (!['refuse', 'keep', 'discard'].includes(unsent)) {
      throw new HoldfastError('invalid-config', "unsent must be 'refuse', 'keep' or 'discard'.")
    }
    let hasFenced = false
    const leave = async (opened: OpenClient): Promise<void> => {
      await opened.files?.saves.idle()
      for (const hook of this.#coreHooks) await hook.beforeLogout?.()
      const { isKept } = await opened.journal.write((draft) => signOut(draft, opened.models, unsent))
      hasFenced = true
      await this.#leave(isKept)
    }
    try {
      // A tab that opens the account during the logout waits for this lock. Otherwise its first writes would be erased
      // too.
      await this.gate.alone((opened) => opened.connection.lock(LOGOUT_LOCK, () => leave(opened)))
    } catch (error) {
      if (hasFenced || unsent !== 'discard' || Object(error).code === 'closed') throw error
      // A broken database cannot be checked for unsent changes, but with 'discard' it can still be erased.
      await this.#leave(false)
    }
  }

  async #leave(isKept: boolean): Promise<void> {
    const { scheduler, account, store } = this.#options
    const haveStopped = this.#life.signal.aborted || !(await this.#running)
    await this.#end(new SignedOut(isKept))
    // The plugins are not running but may still hold the account's data, so start them and run their clean-up.
    if (haveStopped) await this.#callbacks.startPlugins()(endingOf(new SignedOut(isKept)))
    // A service worker must stop sending for this account. If the database is kept, so are the worker's receipts.
    const dismissed = withCourier(scheduler, account, (courier) => (isKept ? courier.recall() : courier.hold([])))
    await Promise.all([dismissed, isKept || store.erase(account)])
  }

  #end(reason: HoldfastError): Promise<void> {
    this.#ending ??= this.#running.then(async (opened) => {
      await opened?.sender.stopped()
      await opened?.files?.saves.idle()
      await opened?.files?.keeper.tidy('all')
      await opened?.journal.close(reason)
      opened?.outcomes.close()
      for (const hook of opened ? this.#coreHooks : []) await hook.onEnd?.(endingOf(reason).reason)
      await opened?.stopPlugins(endingOf(reason))
      await opened?.connection.close().catch((error) => this.#emit({ type: 'storage-failed', code: error?.code }))
      this.#callbacks.onEnded()
    })
    this.#life.abort(reason)
    return this.#ending
  }
}

function endingOf(reason: HoldfastError): Ending {
  if (!(reason instanceof SignedOut)) return { reason: 'close', data: 'kept' }
  return { reason: 'logout', data: reason.isKept ? 'kept' : 'erased' }
}
