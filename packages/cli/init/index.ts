import { CommandError } from '../command-error.js'
import { printResult } from '../terminal.js'
import { HELP, readOptions } from './options.js'

/** `npx holdfast init`: writes a module of collections from an OpenAPI document. */
export async function run(args: string[]): Promise<void> {
  if (!readOptions(args)) return printResult(HELP)
  throw new CommandError('invalid-input', 'This build of the command cannot read documents yet.')
}
