import type { Row } from 'holdfast'
import { firstValueFrom, ReplaySubject, skip, tap } from 'rxjs'
import { check, timeEach } from '../page/measure.js'
import * as peers from '../peers/index.js'
import { typical } from '../statistics.js'
import { PROJECTS, type Task, taskAt } from '../tasks.js'
import type { Case, Workload } from '../workload.js'
import { filled } from './filled.js'

const SHOWN = 20
const WARM_UP = 50
const WRITES = 100

function render(list: HTMLElement, rows: Row<Task>[]): void {
  list.replaceChildren(
    ...rows.map(({ data }) => Object.assign(document.createElement('li'), { textContent: data.title })),
  )
  // Asking for a size forces the layout.
  list.getBoundingClientRect()
}

function watching(name: string, rows: number, queries: number): Case {
  return {
    name,
    prepare: filled(peers.holdfast, rows),
    async run(trial) {
      const { clientOf } = await peers.holdfast()
      trial.api.setOnline(false)
      const { tasks } = clientOf(trial, { isIndexed: true }).collections

      const screens = Array.from({ length: queries }, (_, index) => {
        const list = document.body.appendChild(document.createElement('ul'))
        const shown$ = new ReplaySubject<Row<Task>[]>(1)
        tasks
          .watch({ where: { project: taskAt(index).project }, orderBy: { rank: 'desc' }, limit: SHOWN })
          .pipe(tap((shown) => render(list, shown)))
          .subscribe(shown$)
        return { list, shown$ }
      })
      const firstRows = await Promise.all(screens.map(({ shown$ }) => firstValueFrom(shown$)))
      check('the number of rows on screen', firstRows.flat().length, queries * SHOWN)

      const { list, shown$ } = screens[0]!
      const top = firstRows[0]![0]!.data.rank
      const newTasks = Array.from({ length: WARM_UP + WRITES }, (_, index) => taskAt(top + (index + 1) * PROJECTS))
      async function writeToScreen(task: Task): Promise<void> {
        await Promise.all([firstValueFrom(shown$.pipe(skip(1))), tasks.create(task)])
        check('the top of the list', list.firstChild?.textContent, task.title)
      }
      for (const task of newTasks.slice(0, WARM_UP)) await writeToScreen(task)
      return { ms: typical(await timeEach(trial, newTasks.slice(WARM_UP), writeToScreen)) }
    },
  }
}

/** Each query shows one project's newest 20 tasks. From a create in the first project until its list is laid out. */
export const live: Workload = {
  rounds: 5,
  cases: [
    watching('holdfast, 1,000 rows, 1 query', 1000, 1),
    watching('holdfast, 100,000 rows, 50 queries', 100_000, PROJECTS),
  ],
  comparisons: [
    {
      work: 'Write to screen, with 100,000 rows and 50 live queries',
      of: 'holdfast, 100,000 rows, 50 queries',
      against: 'holdfast, 1,000 rows, 1 query',
      target: { within: 1.5 },
    },
  ],
}
