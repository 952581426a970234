// A module loader hook that plants one fault. It is plain JavaScript because it must be registered before tsx, so
// that it sees the TypeScript source and not tsx's output.

/** @type {{ url: string, find: string, replace: string }[]} */
let patches = []

export function initialize(data) {
  patches = data
}

export async function load(url, context, nextLoad) {
  const loaded = await nextLoad(url, context)
  const own = patches.filter((patch) => patch.url === url)
  if (own.length === 0) return loaded
  let source = Buffer.from(loaded.source).toString()
  for (const { find, replace } of own) {
    const parts = source.split(find)
    if (parts.length !== 2) throw new Error(`${url} must contain this text exactly once: ${find}`)
    source = parts.join(replace)
  }
  return { ...loaded, source }
}
