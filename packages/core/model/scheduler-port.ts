/** `due`: the delay that was set has passed. `hint`: the device seems to be back online, or the app in front. */
export type WakeReason = 'due' | 'hint'

/** Says when to work, and nothing else: what there is to do is always read from the database. */
export interface Scheduler {
  /** A client starts one alarm for sending and one for pulling. */
  start(wake: (reason: WakeReason) => void, context: { account: string; job: 'send' | 'pull' }): Alarm
}

/** One timer of a scheduler. */
export interface Alarm {
  /** Asks for one `due` after this delay, in place of any asked for before. `undefined` asks for none. */
  set(delayMs: number | undefined): void
  /** After this, `wake` is never called. */
  stop(): void
  /** The platform's opinion. It may be wrong, so it only makes the client probe before it sends. */
  seemsOffline?(): boolean
  /** Present if the scheduler can send while no page is open. */
  courier?: Courier
}

/** Holds requests that are safe to repeat, and sends them when the client cannot. */
export interface Courier {
  /** Whether anything would send what it holds. If not, it is handed nothing. */
  canSend?(): Promise<boolean>
  /** From now on it holds exactly these. Of one that it holds already, it keeps what it knows. */
  hold(parcels: Parcel[]): Promise<void>
  /** Waits for a request that is under way, sends nothing more, and tells what became of each parcel, or of one. */
  recall(operationId?: string): Promise<Receipt[]>
}

/** A frozen request, without credentials. */
export interface Parcel {
  operationId: string
  url: string
  method: string
  headers: Record<string, string>
  body?: string
  credentials?: RequestCredentials
  /** After this time, it may be sent only if it never was. */
  repeatableUntil: number
  /** The client has tried it already. */
  maybeApplied: boolean
}

/** What a courier has done with a parcel. */
export interface Receipt {
  operationId: string
  attempts: number
  /** To the last attempt. */
  answer?: { status: number; headers: [string, string][]; body: ArrayBuffer }
}
