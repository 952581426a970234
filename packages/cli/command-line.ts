import { CommandError, UsageError } from './command-error.js'
import { printNotice, printResult } from './terminal.js'

interface Command {
  run(args: string[]): Promise<void>
}

/** Each command is loaded only when it runs, so that none waits for another's libraries. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ['init', () => import('./init/index.js')],
  ['probe', () => import('./probe/index.js')],
])

const HELP = `Usage: npx holdfast <command> [options]

Commands:
  init <OpenAPI file or URL>   Write a module of collections from your API's description.
  probe <collection URL>       Find out what your API really does, and which promises will hold.

Run "npx holdfast <command> --help" for the options of each.`

/** Runs the command that the arguments name, and returns the exit code: 2 for bad arguments, 1 for other failures. */
export async function runCommandLine([name, ...args]: string[]): Promise<number> {
  if (name === undefined || name === '--help' || name === '-h') {
    printResult(HELP)
    return 0
  }
  try {
    const load = COMMANDS.get(name)
    if (!load) throw new CommandError('invalid-arguments', `The command must be "init" or "probe".\n\n${HELP}`)
    await (await load()).run(args)
    return 0
  } catch (error) {
    if (!(error instanceof CommandError)) throw error
    const hint = error instanceof UsageError ? `\nRun "npx holdfast ${name} --help" for the options.` : ''
    printNotice(`holdfast: ${error.code}: ${error.message}${hint}`)
    return error.code === 'invalid-arguments' ? 2 : 1
  }
}
