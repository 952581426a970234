import type { Trial } from '../../workload.js'

/** The inspections on the screen, by `dueAt`. */
export const SHOWN = 50
/** The results that a search shows. */
export const TOP = 20

/** One inspection on the screen. */
export interface Line {
  title: string
  site: string
  openCount: number
}

/** Makes a write, and resolves once it is stored. `cancel` undoes it. */
export type Change = () => Promise<{ cancel(): Promise<unknown> }>

/** For a peer that undoes a write by making the opposite one. */
export function closingWith(setOpen: (findingId: string, open: boolean) => Promise<unknown>): Screen['closing'] {
  return async (id) => async () => {
    await setOpen(id, false)
    return { cancel: () => setOpen(id, true) }
  }
}

/** A screen that is being kept up to date. */
export interface Screen {
  /** Returns the write that closes a finding. Any lookup that it needs is done now, so that it is not timed. */
  closing(findingId: string): Promise<Change>
}

/** Finds the findings that have every typed word. The last word may be unfinished. */
export interface Searcher {
  /** The texts of the best matches. */
  top(typed: string): Promise<string[]>
  count(typed: string): Promise<number>
}

/** Stores all of `allRows()` in the trial's database, which is empty. */
export interface Seeder {
  seed(trial: Trial): Promise<unknown>
}

/** Loads a peer's module. Nothing is opened before `openScreen` is called. */
export type ScreenPeer = () => Promise<
  Seeder & { openScreen(trial: Trial, show: (lines: Line[]) => void): Promise<Screen> }
>

/** Loads a peer's module. Nothing is opened before `openSearcher` is called. */
export type SearchPeer = () => Promise<Seeder & { openSearcher(trial: Trial): Promise<Searcher> }>
