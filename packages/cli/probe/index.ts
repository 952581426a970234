import { parseArguments } from '../arguments.js'
import { CommandError } from '../command-error.js'
import { printResult } from '../terminal.js'
import { HELP } from './help.js'

/** `npx holdfast probe`: finds out what an API really does. */
export async function run(args: string[]): Promise<void> {
  const { values } = parseArguments('probe', {
    args,
    strict: false,
    options: { help: { type: 'boolean', short: 'h' } },
  })
  if (values.help) return printResult(HELP)
  throw new CommandError('invalid-input', 'This build of the command cannot read lists yet.')
}
