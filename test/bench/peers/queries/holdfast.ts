import { collection, createClient } from 'holdfast'
import { cursorPaging, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'
import { fullText } from 'holdfast/search'
import { sqlite } from 'holdfast/sqlite'
import { firstValueFrom, map, type Observable } from 'rxjs'
import type { CollectionName } from '../../inspections.js'
import type { Trial } from '../../workload.js'
import { type Line, type Screen, type Searcher, SHOWN, TOP } from './peer.js'

const Site = codec(Schema.Struct({ name: Schema.String }))
const Inspection = codec(Schema.Struct({ title: Schema.String, siteId: Schema.String, dueAt: Schema.Number }))
const Finding = codec(Schema.Struct({ inspectionId: Schema.String, text: Schema.String, open: Schema.Boolean }))

const remoteOf = (name: CollectionName) =>
  rest(`/rows/${name}`, {
    ids: 'client',
    idempotency: true,
    paging: cursorPaging({ param: 'from', next: (body) => body.next }),
    unwrap: (body, { kind }) => (kind === 'list' ? body.items : body),
  })

/** One client serves the screen and the search, so each pays for the other's indexes. */
export function clientOf({ database, api }: Trial) {
  return createClient({
    account: 'bench',
    store: sqlite({ name: database }),
    collections: {
      sites: collection({ schema: Site, remote: remoteOf('sites') }),
      inspections: collection({
        schema: Inspection,
        remote: remoteOf('inspections'),
        refs: { siteId: 'sites' },
        indexes: [['dueAt']],
      }),
      findings: collection({
        schema: Finding,
        remote: remoteOf('findings'),
        refs: { inspectionId: 'inspections' },
        indexes: [['inspectionId', 'open']],
        search: fullText(['text']),
      }),
    },
    http: { baseUrl: api.url },
  })
}

export type Client = ReturnType<typeof clientOf>

export async function seed(trial: Trial): Promise<void> {
  const client = clientOf(trial)
  for (const each of Object.values(client.collections)) await each.pull()
  await client.close()
}

export function watchScreen({ collections }: Client): Observable<Line[]> {
  const rows$ = collections.inspections.watch({
    orderBy: { dueAt: 'asc' },
    limit: SHOWN,
    include: { siteId: true, openCount: { from: 'findings', by: 'inspectionId', where: { open: true }, count: true } },
  })
  return rows$.pipe(
    map((rows) =>
      rows.map(({ data, related }) => ({
        title: data.title,
        site: related.siteId?.data.name ?? '',
        openCount: related.openCount,
      })),
    ),
  )
}

/** The same inspections, without their sites and counts. */
export function watchPlainList({ collections }: Client): Observable<Line[]> {
  return collections.inspections
    .watch({ orderBy: { dueAt: 'asc' }, limit: SHOWN })
    .pipe(map((rows) => rows.map(({ data }) => ({ title: data.title, site: '', openCount: 0 }))))
}

export async function openScreen(trial: Trial, show: (lines: Line[]) => void): Promise<Screen> {
  const client = clientOf(trial)
  const { findings } = client.collections
  watchScreen(client).subscribe(show)
  return {
    async closing(id) {
      const { key } = (await findings.get({ id }))!
      return () => findings.update(key, { open: false })
    },
  }
}

/** Each keystroke starts a live query, as a search box does. */
export async function openSearcher(trial: Trial): Promise<Searcher> {
  const { findings } = clientOf(trial).collections
  return {
    top: async (search) => (await firstValueFrom(findings.watch({ search, limit: TOP }))).map(({ data }) => data.text),
    count: (search) => findings.count({ search }),
  }
}
