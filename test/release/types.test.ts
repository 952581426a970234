import { basename, join } from 'node:path'
import ts from 'typescript'
import { beforeAll, expect, it } from 'vitest'
import { root } from './checkout.js'
import { pages, readPage } from './markdown.js'

// Each block is compiled as a file at the top of the checkout, where a reader would try it.
// The tutorial's blocks import each other, and test/e2e/tutorial.test.ts compiles them together.
const examples = pages
  .filter((page) => page !== 'docs/tutorial.md')
  .flatMap((page) =>
    readPage(page)
      .blocks.map((block, index) => ({
        ...block,
        page,
        file: join(root, `${basename(page)}.${index}.${block.language}`),
      }))
      .filter(({ language }) => language === 'ts' || language === 'tsx'),
  )
const contracts = ts.sys.readDirectory(join(root, 'test/release/contract'))

let program: ts.Program

beforeAll(() => {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile)
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
    moduleDetection: ts.ModuleDetectionKind.Force,
  }
  // Blank lines in front make the compiler's line numbers those of the page.
  const sources = new Map(examples.map(({ file, line, code }) => [file, '\n'.repeat(line) + code]))
  const host = ts.createCompilerHost(options)
  host.readFile = (file) => sources.get(file) ?? ts.sys.readFile(file)
  program = ts.createProgram([...sources.keys(), ...contracts], options, host)
})

function errorsIn(file: string): string[] {
  const source = program.getSourceFile(file)
  if (!source) throw new Error(`${file} was not compiled.`)
  return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
    ({ start = 0, messageText }) =>
      `line ${source.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
  )
}

it.for([...new Set(examples.map(({ page }) => page))])('each example in %s compiles as a module of its own', (page) => {
  expect(examples.filter((example) => example.page === page).flatMap(({ file }) => errorsIn(file))).toEqual([])
})

it.for(contracts.map((file) => file.slice(root.length)))('the names that apps rely on are usable as in %s', (file) => {
  expect(errorsIn(join(root, file))).toEqual([])
})
