import { join } from 'node:path'
import ts from 'typescript'
import { manifest } from './checkout.js'

/** One name that an entry exports, or a type that an export mentions and no entry exports. */
export interface ApiName {
  entry: string
  name: string
  isExported: boolean
  isDocumented: boolean
  /** Its declarations, without comments. */
  text: string
}

const printer = ts.createPrinter({ removeComments: true })

/** Reads the declaration files of an unpacked tarball. */
export function readPublicApi(folder: string): ApiName[] {
  const entries = Object.entries<string>(manifest.exports)
    .filter(([, target]) => target.endsWith('.js'))
    .map(([path, target]) => ({ entry: `holdfast${path.slice(1)}`, file: join(folder, target.replace(/js$/, 'd.ts')) }))
    .sort((a, b) => (a.entry < b.entry ? -1 : 1))
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    { module: ts.ModuleKind.NodeNext, types: [] },
  )
  const checker = program.getTypeChecker()
  const resolve = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol
  /** The package's own top-level declarations of a symbol. */
  const statementsOf = ({ declarations = [] }: ts.Symbol): ts.Node[] =>
    declarations
      .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
      .filter(({ parent }) => parent && ts.isSourceFile(parent) && parent.fileName.startsWith(folder))

  const exported = entries.flatMap(({ entry, file }) => {
    const source = program.getSourceFile(file)
    if (!source) throw new Error(`${entry} has no declaration file.`)
    return checker.getExportsOfModule(checker.getSymbolAtLocation(source)!).map((alias) => ({ entry, alias }))
  })
  const seen = new Set(exported.map(({ alias }) => resolve(alias)))

  function describe(entry: string, alias: ts.Symbol, isExported: boolean): ApiName[] {
    const symbol = resolve(alias)
    const statements = statementsOf(symbol)
    // What comes from a dependency is shown, and documented, where it is passed on.
    const shown =
      statements.length > 0 ? statements : [ts.findAncestor(alias.declarations![0], ts.isExportDeclaration)!]
    const isDocumented = [...shown, ...alias.declarations!].some((node) =>
      /\/\*\*\s*[^\s/][\s\S]*\*\/\s*$/.test(leadingTrivia(node)),
    )
    const text = shown.map((node) => print(node, isExported)).join('\n')
    const mentioned = statements.flatMap(mentionsIn).filter((other) => !seen.has(other) && seen.add(other))
    return [
      { entry, name: alias.name, isExported, isDocumented, text },
      ...mentioned.flatMap((other) => describe(entry, other, false)),
    ]
  }

  function mentionsIn(node: ts.Node): ts.Symbol[] {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)
    const found = symbol && statementsOf(resolve(symbol)).length > 0 ? [resolve(symbol)] : []
    node.forEachChild((child) => void found.push(...mentionsIn(child)))
    return found
  }

  return exported.flatMap(({ entry, alias }) => describe(entry, alias, true))
}

/** The API as one text: by entry, the exports in alphabetical order, and then the types that they mention. */
export function formatApi(names: ApiName[]): string {
  const order = ({ isExported, name }: ApiName): string => `${Number(!isExported)}${name.toLowerCase()} ${name}`
  const sections = [...new Set(names.map(({ entry }) => entry))].map((entry) => {
    const own = names.filter((name) => name.entry === entry).sort((a, b) => (order(a) < order(b) ? -1 : 1))
    return [`// ===== ${entry} =====`, ...own.map(({ text }) => text)].join('\n\n')
  })
  return `// The public API. After a deliberate change, run: npm run api:update\n\n${sections.join('\n\n')}\n`
}

function leadingTrivia(node: ts.Node): string {
  return node.getFullText().slice(0, node.getLeadingTriviaWidth())
}

/** Leaves out which file a type lives in, so that moving code is no change of API. */
function print(node: ts.Node, isExported: boolean): string {
  return printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^(export )?(declare )?/, isExported ? 'export ' : '')
    .replace(/import\("\.[^"]*"\)\./g, '')
    .replace(/^ +/gm, (indent) => indent.slice(indent.length / 2))
}
