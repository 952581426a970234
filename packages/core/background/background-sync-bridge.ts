import type { Courier, Handover, HandoverOutbox, Scheduler } from '../model/index.js'

/**
 * While the server is out of reach, leaves the ready operations with a courier, such as a service worker. It takes them
 * back before the page sends anything itself. Hand-overs and recalls run one at a time.
 */
export class BackgroundSyncBridge implements Handover {
  readonly #outbox: HandoverOutbox
  readonly #courier: Courier | undefined
  /** Whether the courier may hold operations. It starts as true, because an earlier page may have handed some over. */
  #mayHoldParcels = true
  #handoversUnderWay = 0
  #isHandoverQueued = false
  #queue: Promise<unknown> = Promise.resolve()

  constructor(outbox: HandoverOutbox, courier: Courier | undefined) {
    this.#outbox = outbox
    this.#courier = courier
  }

  get isActive(): boolean {
    return this.#mayHoldParcels || this.#handoversUnderWay > 0
  }

  /** Starts a hand-over. If it fails, the operations are later taken back as if the courier had attempted them. */
  handOver(): void {
    const courier = this.#courier
    if (!courier || this.#isHandoverQueued) return
    this.#isHandoverQueued = true
    this.#handoversUnderWay++
    this.#inTurn(async () => {
      this.#isHandoverQueued = false
      if ((await courier.canSend?.()) === false) return
      const parcels = await this.#outbox.pack()
      this.#mayHoldParcels ||= parcels.length > 0
      await courier.hold(parcels)
    })
      .finally(() => this.#handoversUnderWay--)
      .catch(() => {})
  }

  recall(): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#mayHoldParcels) return
      await this.#outbox.takeBack((await this.#courier?.recall().catch(() => [])) ?? [])
      this.#mayHoldParcels = false
      await this.#courier?.hold([]).catch(() => {})
    })
  }

  idle(): Promise<unknown> {
    return this.#queue
  }

  #inTurn(task: () => Promise<void>): Promise<void> {
    const done = this.#queue.then(task)
    this.#queue = done.catch(() => {})
    return done
  }
}

/** Calls `use` with the account's courier, if the scheduler has one. It works in any tab, not only the leader. */
export async function withCourier(
  scheduler: Scheduler | undefined,
  account: string,
  use: (courier: Courier) => Promise<unknown>,
): Promise<void> {
  const alarm = scheduler?.start(() => {}, { account, job: 'send' })
  try {
    if (alarm?.courier) await use(alarm.courier)
  } finally {
    alarm?.stop()
  }
}
