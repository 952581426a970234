import { codec, Schema } from 'holdfast/schema'
import { z } from 'zod'

/** The rule across two fields. Two edits that each keep it can break it together. */
export const isOrdered = ({ start, end }: { start?: number; end?: number }): boolean => Number(start) <= Number(end)

const inZod = z
  .object({
    name: z.string(),
    title: z.string(),
    note: z.string(),
    tags: z.array(z.string()),
    start: z.number(),
    end: z.number(),
    projectId: z.string().optional(),
    rev: z.number().optional(),
  })
  .refine(isOrdered)

const inEffect = Schema.Struct({
  name: Schema.String,
  title: Schema.String,
  note: Schema.String,
  tags: Schema.mutable(Schema.Array(Schema.String)),
  start: Schema.Number,
  end: Schema.Number,
  projectId: Schema.optional(Schema.String),
  rev: Schema.optional(Schema.Number),
}).pipe(Schema.filter(isOrdered))

/** The same row in both kinds of schema. A codec also checks a row each time it is read from the database. */
export const SCHEMAS = { zod: inZod, codec: codec(inEffect) }

/**
 * Every text in a row is a token that one write made up, so whatever is found anywhere can be traced to its write.
 * `name` never changes, and `rev` is the row's place in the server's history.
 */
export type Item = z.infer<typeof inZod>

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

/** The token in a text, without the space that a user may have typed after it. */
export const tokenOf = (text: unknown): string | undefined => (typeof text === 'string' ? text.trim() : undefined)

/** Names the create that made a row. The underscore keeps `tokensIn` from finding its parts. */
export const originOf = ({ title, note }: Partial<Item>): string => `${tokenOf(title)}_${tokenOf(note)}`
