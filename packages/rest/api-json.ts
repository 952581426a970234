/** JSON of a shape that only the app knows. */
// biome-ignore lint/suspicious/noExplicitAny: `unknown` would force a cast into every one-line mapping.
export type ApiJson = any
