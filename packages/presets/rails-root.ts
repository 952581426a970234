/** The first rule that matches gives the singular. They cover common names, and `root` is there for the others. */
const SINGULARS: [RegExp, string][] = [
  [/(news|series|species|ss)$/, '$1'],
  [/people$/, 'person'],
  [/children$/, 'child'],
  [/(^|_)(wo)?men$/, '$1$2man'],
  [/(quiz)zes$/, '$1'],
  [/(analy|diagno|synop)ses$/, '$1sis'],
  [/(movie|zombie)s$/, '$1'],
  [/(alias|status|bus|x|ch|ss|sh)es$/, '$1'],
  [/([^aeiouy]|qu)ies$/, '$1y'],
  [/([lr])ves$/, '$1f'],
  [/s$/, ''],
]

/** The name of the resource at `path`: 'line_items' for '/orders/{orderId}/line-items'. It is '' if there is none. */
export function resourceName(path: string): string {
  return (/(?:^|\/)([\w-]+)\/?$/.exec(path)?.[1] ?? '').replaceAll('-', '_')
}

/** The key that a scaffold's controller requires around the attributes: 'line_item' for 'line_items'. */
export function singularOf(name: string): string {
  const rule = SINGULARS.find(([pattern]) => pattern.test(name))
  return rule ? name.replace(...rule) : name
}
