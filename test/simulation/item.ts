import { codec, Schema } from 'holdfast/schema'
import { z } from 'zod'

/** The rule across two fields. Two edits that each keep it can break it together. */
export const isOrdered = ({ start, end }: { start?: number; end?: number }): boolean => Number(start) <= Number(end)

const linkInZod = z.object({ text: z.string(), labelId: z.string().nullish() })

const inZod = z
  .object({
    name: z.string(),
    title: z.string(),
    note: z.string(),
    tags: z.array(z.string()),
    start: z.number(),
    end: z.number(),
    projectId: z.string().optional(),
    parentId: z.string().optional(),
    labelIds: z.array(z.string()).optional(),
    cover: linkInZod.optional(),
    lines: z.array(linkInZod).optional(),
    watchers: z.array(z.string()).optional(),
    prefs: z.record(z.string(), z.string()).optional(),
    rev: z.number().optional(),
  })
  .refine(isOrdered)

const linkInEffect = Schema.Struct({ text: Schema.String, labelId: Schema.optional(Schema.NullOr(Schema.String)) })

const inEffect = Schema.Struct({
  name: Schema.String,
  title: Schema.String,
  note: Schema.String,
  tags: Schema.mutable(Schema.Array(Schema.String)),
  start: Schema.Number,
  end: Schema.Number,
  projectId: Schema.optional(Schema.String),
  parentId: Schema.optional(Schema.String),
  labelIds: Schema.optional(Schema.Array(Schema.String)),
  cover: Schema.optional(linkInEffect),
  lines: Schema.optional(Schema.Array(linkInEffect)),
  watchers: Schema.optional(Schema.Array(Schema.String)),
  prefs: Schema.optional(Schema.Record({ key: Schema.String, value: Schema.String })),
  rev: Schema.optional(Schema.Number),
}).pipe(Schema.filter(isOrdered))

/** The same row in both kinds of schema. A codec also checks a row each time it is read from the database. */
export const SCHEMAS = { zod: inZod, codec: codec(inEffect) }

/**
 * Every text in a row is a token that one write made up, so whatever is found anywhere can be traced to its write.
 * `name` never changes, and `rev` is the row's place in the server's history. The fields from `parentId` to `prefs`
 * are used only by tasks, in the seeds with relations.
 */
export type Item = z.infer<typeof inZod>

/** The fields that refer to other rows: by key on a device, and by id on the server. */
export interface Links<Target = string> {
  projectId?: Target
  parentId?: Target
  labelIds?: Target[]
  cover?: { text: string; labelId?: Target | null }
  lines?: { text: string; labelId?: Target | null }[]
}

/** An edit of the fields that the rule ties together. */
export type Move = Partial<Pick<Item, 'start' | 'end'>>

export const TEXTS = ['title', 'note'] as const
export type Text = (typeof TEXTS)[number]

/** Each action adds its token to `tags`, so one that runs twice leaves a trace. */
export const addTag = (
  { tags }: { tags?: string[]; id?: unknown },
  { token }: { token?: string },
): { tags: string[] } => ({
  tags: [...(tags ?? []), token as string],
})

export const tokensIn = (value: unknown): string[] => JSON.stringify(value ?? null).match(/\b(ok|bad)\d+x\b/g) ?? []

/** Whether a row, or an operation's payload, has this token. */
export function holds(payload: unknown, token: string): boolean {
  const { title, note, tags, token: input, cover, lines, photo } = Object(payload)
  return [
    tokenOf(title),
    tokenOf(note),
    input,
    ...(tags ?? []),
    cover?.text,
    lines?.[0]?.text,
    ...(photo ? tokensIn(photo) : []),
  ].includes(token)
}

/** The token in a text, without the space that a user may have typed after it. */
export const tokenOf = (text: unknown): string | undefined => (typeof text === 'string' ? text.trim() : undefined)

/** Names the create that made a row. The underscore keeps `tokensIn` from finding its parts. */
export const originOf = ({ title, note }: Partial<Item>): string => `${tokenOf(title)}_${tokenOf(note)}`
