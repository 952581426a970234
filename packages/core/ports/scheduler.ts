/** `due`: the delay that was set has passed. `hint`: the device seems to be back online, or the app in front. */
export type WakeReason = 'due' | 'hint'

/** Says when to work, and nothing else: what there is to do is always read from the database. */
export interface Scheduler {
  /** A client starts one alarm for sending and one for pulling. */
  start(wake: (reason: WakeReason) => void, context: { account: string; job: 'send' | 'pull' }): Alarm
}

export interface Alarm {
  /** Asks for one `due` after this delay, in place of any asked for before. `undefined` asks for none. */
  set(delayMs: number | undefined): void
  /** After this, `wake` is never called. */
  stop(): void
  /** The platform's opinion. It may be wrong, so it only makes the client probe before it sends. */
  seemsOffline?(): boolean
}
