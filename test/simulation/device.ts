import type { ClientOptions, Pager, Store } from 'holdfast'
import { manualScheduler } from 'holdfast/scheduler'
import { type TestDevice, testDevice, virtualClock } from 'holdfast/testing'
import { Subscription } from 'rxjs'
import type { Account } from './api.js'
import { type AppClient, collectionsFor } from './app.js'
import { networkError } from './fates.js'
import { asJsonRequest } from './files/uploads.js'
import { openForm } from './forms.js'
import type { Item } from './item.js'
import { checkEmission } from './promises/4-nothing-goes-back.js'
import type { Cancellable } from './relations/cancelling.js'
import type { Step } from './scenario.js'
import { borrowStore, metered, returnStore } from './stores.js'
import { User } from './user.js'
import type { World } from './world.js'

/** A device with two accounts, one of them signed in. It sees its clients through their public API alone. */
export class Device {
  readonly clock = virtualClock()
  readonly users: Record<Account, User>
  account: Account = 'ann'
  isOnline = true
  canRefresh = true
  /** A refresh was refused, so the client waits to be told of a sign-in. */
  mustSignIn = false
  /** Its client has ended, and is to be started again. */
  isDown = false
  /** It has ever had its clock set back, or forward. */
  wasSetBack = false
  wasSetForward = false
  /** Its disk was faulty when it last started, which is when it removes the files that a crash has left. */
  maySweepHaveFailed = false
  /** Set while a commit is held. */
  unstall: (() => void) | undefined
  pager: Pager<Item> | undefined
  /** The writes that the running client has made, oldest first. */
  cancellable: Cancellable[] = []
  readonly #world: World
  readonly #store: Store = borrowStore()
  readonly #device: TestDevice<ReturnType<typeof collectionsFor>>
  #screen = new Subscription()
  #isArmed = false

  constructor(world: World, index: number) {
    const { api, network, setting } = world
    this.#world = world
    this.users = { ann: new User(index, 'ann'), bob: new User(index, 'bob') }
    const fetch = async (url: unknown, init: RequestInit = {}): Promise<Response> => {
      await world.spend()
      const [address, request] =
        init.body instanceof Blob ? await asJsonRequest(world, String(url), init) : [String(url), init]
      return this.isOnline
        ? network.carry(index, address, request, this.#isArmed || !!this.unstall)
        : Promise.reject(networkError())
    }
    this.#device = testDevice({
      account: this.account,
      store: metered(this.#store, () => world.spend()),
      collections: collectionsFor(api.servers.ann, setting),
      http: { baseUrl: api.servers.ann.http.baseUrl, fetch, concurrency: setting.concurrency },
      auth: this.#auth(),
      scheduler: setting.sending === 'by itself' ? this.clock.scheduler : manualScheduler(),
      now: this.clock.now,
      onError: (error, { source }) =>
        world.require(false, 'The app throws nothing', () => `${source}: ${Object(error).stack ?? error}`),
    })
    this.#watch()
  }

  get client(): AppClient {
    return this.#device.client
  }

  get user(): User {
    return this.users[this.client.account as Account]
  }

  arm({ fault, skip }: NonNullable<Step['disk']>): void {
    const { disk } = this.#device
    this.#isArmed = true
    if (fault === 'fail' || fault === 'fill') disk.failCommit({ skip, times: fault === 'fill' ? Infinity : 1 })
    else if (fault !== 'stall') {
      void disk.crashAtCommit({ skip, applied: fault === 'crash after' }).then(() => {
        this.isDown = true
      })
    } else if (!this.unstall) {
      const { reached, release } = disk.holdCommit({ skip })
      void reached.then(() => {
        this.unstall = () => {
          this.unstall = undefined
          release()
        }
      })
    }
  }

  disarm(): void {
    this.#isArmed = false
    this.#device.disk.clearFaults()
  }

  async restart({ crash = false } = {}): Promise<void> {
    this.#screen.unsubscribe()
    this.pager = undefined
    this.cancellable = []
    this.maySweepHaveFailed = this.#isArmed
    this.isDown = true
    await (crash ? this.#device.crash() : this.#device.restart({ account: this.account }))
    this.isDown = false
    this.#watch()
  }

  /** How many files the store has for the account that is signed in. */
  async countFiles(): Promise<number> {
    const connection = await this.#store.open(this.client.account)
    const ids = await connection.files?.list()
    await connection.close()
    return ids?.length ?? 0
  }

  async close(): Promise<void> {
    this.unstall?.()
    this.disarm()
    await this.#device.close()
    await returnStore(this.#store)
  }

  /** As an app's would, these give out credentials only for the account that is signed in. */
  #auth(): ClientOptions<unknown>['auth'] {
    const { api, setting } = this.#world
    return {
      headers: (asked) => {
        const { account, name } = this.users[this.account]
        return asked === account ? { ...api.servers[account].auth.headers(name), 'x-account': account } : undefined
      },
      refresh: async () => {
        this.mustSignIn ||= !this.canRefresh
        return this.canRefresh && api.servers[this.account].auth.refresh(this.users[this.account].name)
      },
      whoami: setting.whoami ? async () => this.account : undefined,
    }
  }

  #watch(): void {
    const { client, user } = this
    const world = this.#world
    const error = (cause: unknown): void => world.expectCoded(cause)
    // A row does not show which photo it has, so the user counts as having seen that of its revision.
    const seePhotoOf = (data: unknown): void => user.see(world.api.history[Object(data).rev]?.row.photo, world.tick())
    this.#screen = new Subscription()
    for (const collection of world.shown) {
      const next = (rows: User['rows']['tasks']): void => {
        user.see(rows, world.tick())
        for (const row of rows) {
          user.names.set(row.key, row.data.name)
          seePhotoOf(row.data)
          user.lastShown.set(row.key, row)
          if (!user.forms.some((form) => form.row.key === row.key)) openForm(user, collection, row, world.tick())
        }
        user.rows[collection] = rows
        checkEmission(world, user, rows)
      }
      this.#screen.add(client.collections[collection].watch().subscribe({ next, error }))
    }
    const next = (outbox: User['outbox']): void => {
      user.outbox = outbox
      for (const { id, key, kind, status, payload, conflict } of outbox) {
        if (kind === 'create') user.names.set(key, (payload as Item).name)
        if (status !== 'pending' && status !== 'waiting-auth') user.questioned.add(id)
        user.see(conflict?.theirs, world.tick())
        seePhotoOf(conflict?.theirs)
      }
      for (const write of user.writes) {
        // A create that makes a row again also holds the values that had arrived. Those writes keep their place.
        const mayHaveMoved = user.isSettled(write) && !(write.token && world.api.arrivalOf(write.token))
        if (mayHaveMoved || !write.operationId) write.operationId = user.carrierOf(write)?.id ?? write.operationId
      }
    }
    this.#screen.add(client.outbox.watch().subscribe({ next, error }))
    if (world.setting.decides === 'by operation') return
    const show = (problems: User['problems']): void => {
      user.problems = problems
      for (const { theirs } of problems) {
        user.see(theirs, world.tick())
        seePhotoOf(theirs)
      }
    }
    this.#screen.add(client.outbox.watchProblems().subscribe({ next: show, error }))
  }
}
