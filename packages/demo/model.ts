import { Schema } from 'holdfast/schema'

// Neither SQLite nor PostgreSQL stores a NUL in text.
const text = (maxLength: number) =>
  Schema.String.pipe(
    Schema.maxLength(maxLength),
    Schema.filter((value) => !value.includes('\0') || 'Expected text without a NUL character'),
  )

const filledText = (maxLength: number) =>
  text(maxLength).pipe(Schema.filter((value) => value.trim() !== '' || 'Expected some text'))

export const MAX_TAG_LENGTH = 30

/** Belongs to one account, and never changes. The API adds `id` and `position`. */
export const Tag = Schema.Struct({ name: filledText(MAX_TAG_LENGTH) })
export type Tag = typeof Tag.Type

/** Belongs to one account. The API adds `id`, `etag` and `position`. */
export const Task = Schema.Struct({
  title: filledText(200),
  notes: text(10_000),
  done: Schema.Boolean,
  /** The server's ids in the API, and local keys in the app. Holdfast translates between them. */
  tags: Schema.Array(text(100)),
})
export type Task = typeof Task.Type

export const MAX_PHOTO_NAME_LENGTH = 255

/** The API refuses any other type. SVG is left out, because it can hold scripts. */
export const PHOTO_TYPES = ['image/jpeg', 'image/png', 'image/webp', 'image/avif', 'image/gif']

/** Belongs to one task, and never changes. The API adds `id`, `position` and the URL of its file. */
export const Photo = Schema.Struct({
  /** The server's id in the API, and the local key in the app. */
  taskId: text(100),
  name: text(MAX_PHOTO_NAME_LENGTH),
})
export type Photo = typeof Photo.Type

/** The API adds this to tasks, tags and photos, and lists them by it. A row that is still unsent lacks it. */
export const Positioned = Schema.Struct({ position: Schema.optional(Schema.Int) })
export type Positioned = typeof Positioned.Type

/** Shared by all accounts. The server sets every field but `text`, so a message that is still unsent lacks them. */
export const Message = Schema.Struct({
  text: filledText(2000),
  author: Schema.optional(Schema.String),
  sequence: Schema.optional(Schema.Int),
  sentAt: Schema.optional(Schema.Date),
})
export type Message = typeof Message.Type

/** The demo has no passwords: a name is enough to sign in. */
export const AccountName = Schema.String.pipe(
  Schema.pattern(/^[\w-]{1,40}$/, { message: () => 'Expected 1 to 40 letters, digits, hyphens or underscores' }),
)

/** The accounts that the app offers. */
export const ACCOUNTS = ['field', 'office'] as const

/** What signing in and refreshing return. */
export interface Session {
  account: string
  accessToken: string
  refreshToken: string
}

/** The faults that the API stages for one account. A "next" switch turns itself off when it strikes. */
export const Switches = Schema.Struct({
  offline: Schema.Boolean,
  loseNextResponse: Schema.Boolean,
  rejectNextWrite: Schema.Boolean,
  dropRings: Schema.Boolean,
  refuseSignIn: Schema.Boolean,
})
export type Switches = typeof Switches.Type
