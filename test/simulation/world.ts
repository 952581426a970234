import { setImmediate } from 'node:timers/promises'
import { HoldfastError } from 'holdfast'
import { type VirtualClock, virtualClock } from 'holdfast/testing'
import { Api } from './api.js'
import { SHOWN, type Shown } from './app.js'
import { Device } from './device.js'
import type { Item } from './item.js'
import { Network } from './network.js'
import { seedRelations } from './relations/server-rules.js'
import type { Setting } from './scenario.js'
import type { Deed, User } from './user.js'

/** Reads and requests between two rests. The busiest honest step takes a few hundred. */
const BUDGET = 5_000

/** Everything in one run. */
export class World {
  /** True time: the server's, and that of timeouts. Each device has a clock of its own, which can be set. */
  readonly clock: VirtualClock = virtualClock()
  readonly setting: Setting
  /** The collections that this app shows. */
  readonly shown: Shown[]
  readonly api: Api
  readonly network: Network
  readonly devices: Device[]
  readonly trace: string[] = []
  /** The first promise that was broken. */
  violation: string | undefined
  /** Enough time has passed for the server to forget an idempotency key. */
  keysHaveExpired = false
  /** The calls that have neither resolved nor rejected. */
  openCalls = 0
  #ticks = 0
  #tokens = 0
  #spent = 0

  constructor(setting: Setting) {
    this.setting = setting
    this.shown = SHOWN.filter((name) => name !== 'labels' || setting.relations)
    this.api = new Api(setting, this.clock)
    this.network = new Network(this)
    this.api.seed('ann', 'projects', this.newItem())
    this.api.seed('ann', 'tasks', this.newItem())
    this.api.seed('ann', 'tasks', this.newItem())
    this.api.seed('bob', 'tasks', this.newItem())
    if (setting.relations) seedRelations(this)
    this.clock.advance(this.api.lagMs)
    this.devices = [0, 1, 2].map((index) => new Device(this, index))
  }

  get users(): User[] {
    return this.devices.flatMap(({ users }) => Object.values(users))
  }

  /** Orders what users do and see. */
  tick(): number {
    return ++this.#ticks
  }

  newToken(isBad = false): string {
    return `${isBad ? 'bad' : 'ok'}${++this.#tokens}x`
  }

  /** A member of a set, or a value in `prefs`. It is as unique as a token, but `tokensIn` does not find it. */
  newMember(): string {
    return `m${++this.#tokens}x`
  }

  newItem(isBad = false): Item {
    const title = this.newToken(isBad)
    return { name: `row${this.#tokens}`, title, note: this.newToken(), tags: [], start: 0, end: 10 }
  }

  /** A token as the user types it. Where the server normalises, it ends in a space, which the server trims. */
  typed(token: string): string {
    return this.setting.normalises ? `${token} ` : token
  }

  /** The server refuses a write that was made on another version. */
  get checksVersions(): boolean {
    return this.setting.versions === 'etag' || this.setting.versions === 'field'
  }

  /** Merge rules apply only under these strategies. Under the others, the app has asked for whole values. */
  get mergesParts(): boolean {
    return this.setting.relations && ['merge-fields', 'replay'].includes(this.setting.conflict)
  }

  require(isSo: unknown, promise: string, describe: () => string): void {
    if (!isSo) this.violation ??= `${promise}: ${describe()}`
  }

  expectCoded(error: unknown): void {
    const isCoded = error instanceof HoldfastError || Object(error).name === 'AbortError'
    this.require(isCoded, 'Errors have codes', () => Object(error).stack ?? String(error))
  }

  /** Follows a call without waiting for it, and records in its deeds how it ended. */
  follow<T>(call: Promise<T>, deeds: Deed[] = [], onDone?: (result: T) => void): void {
    const end = (state: Deed['state']): void => {
      this.openCalls--
      for (const deed of deeds) Object.assign(deed, { state, endedAt: this.tick() })
    }
    this.openCalls++
    call.then(
      (result) => {
        end('done')
        onDone?.(result)
      },
      (error) => {
        this.expectCoded(error)
        this.trace.push(`  a call rejects: ${error.code} (${error.message})`)
        end(error.code === 'closed' || error.code === 'outcome-unknown' ? 'open' : 'refused')
      },
    )
  }

  /** Past the budget, gives a promise that never settles, which ends the loop. */
  spend(): Promise<never> | undefined {
    this.require(++this.#spent <= BUDGET, 'Clients come to rest', () => 'one reads or sends in a loop')
    return this.#spent > BUDGET ? new Promise(() => {}) : undefined
  }

  /** Clients, stores and servers run on promises alone, so one turn of the event loop lets them do all they can. */
  async rest(): Promise<void> {
    await setImmediate()
    this.#spent = 0
  }

  advance(ms: number): void {
    this.trace.push(`  ${ms / 1000} s pass`)
    const clocks = [this.clock, ...this.devices.map(({ clock }) => clock)]
    for (const clock of clocks) clock.advance(ms)
  }
}
