import { basename, join } from 'node:path'
import ts from 'typescript'
import { root } from './command.suite.js'

/** What strict TypeScript says of these files. */
export function compileErrors(files: string[]): string[] {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile)
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root)
  const program = ts.createProgram(files, { ...options, noUnusedLocals: true, noUnusedParameters: true })

  return files.flatMap((file) => {
    const source = program.getSourceFile(file)!
    const diagnostics = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)]
    return diagnostics.map(({ start = 0, messageText }) => {
      const line = source.text.split('\n')[source.getLineAndCharacterOfPosition(start).line]
      return `${basename(file)}: ${line}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`
    })
  })
}
