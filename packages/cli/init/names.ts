const IRREGULAR_PLURALS = new Map([
  ['people', 'person'],
  ['children', 'child'],
])

/** Splits 'project_id', 'projectId', 'ProjectID' and 'project-id' into the same lower-case words. */
export function wordsOf(name: string): string[] {
  const spaced = name.replace(/(?<=[\p{Ll}\p{Nd}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, ' ')
  return spaced.toLowerCase().match(/[\p{Lu}\p{Ll}\p{Lo}\p{Mn}\p{Mc}\p{Nd}]+/gu) ?? []
}

/** A form of a name in which letter case and separators make no difference. */
export function normalized(name: string): string {
  return wordsOf(name).join('')
}

export function pascalCase(name: string): string {
  return wordsOf(name)
    .map((word) => word.replace(/^./u, (letter) => letter.toUpperCase()))
    .join('')
}

export function camelCase(name: string): string {
  const [first = '', ...others] = wordsOf(name)
  return first + pascalCase(others.join(' '))
}

/** The likely singular of an English noun. To compare two nouns, `isPluralOf` is more exact. */
export function singular(noun: string): string {
  return (
    IRREGULAR_PLURALS.get(noun) ??
    noun.replace(/(?<=[^v])ies$/, 'y').replace(/(?<=ss|sh|[^a]ch|x|atus)es$|(?<![sui])s$/, '')
  )
}

/** The names that a route for this thing may have, as `normalized` gives them. Some APIs use the singular. */
export function pluralsOf(thing: string): string[] {
  const noun = normalized(thing)
  const irregular = [...IRREGULAR_PLURALS].flatMap(([plural, single]) => (single === noun ? [plural] : []))
  return noun === '' ? [] : [...new Set([noun, `${noun}s`, `${noun}es`, noun.replace(/y$/, 'ies'), ...irregular])]
}

/** Whether a route such as 'categories' is named after a thing such as 'category'. */
export function isPluralOf(route: string, thing: string): boolean {
  return pluralsOf(thing).includes(normalized(route))
}

/** Takes the first of the names that is still free, or else the last one with a number. */
export function takeName(taken: Set<string>, names: string[]): string {
  let name = names.find((each) => !taken.has(each))
  for (let number = 2; name === undefined || taken.has(name); number++) name = `${names.at(-1)}${number}`
  taken.add(name)
  return name
}
