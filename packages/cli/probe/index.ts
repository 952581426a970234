import { CommandError } from '../command-error.js'
import { printResult } from '../terminal.js'
import { examine } from './examine.js'
import { Api } from './http/api.js'
import { HELP } from './options/help.js'
import { readOptions } from './options/options.js'
import { report } from './report/report.js'

/** `npx holdfast probe`: finds out what an API really does, and prints a report and the `rest()` options. */
export async function run(args: string[]): Promise<void> {
  const options = await readOptions(args)
  if (!options) return printResult(HELP)
  const api = new Api(options)
  try {
    printResult(report(await examine(api), api))
  } catch (error) {
    if (!(error instanceof CommandError)) throw error
    throw new CommandError(error.code, api.redactor.hide(error.message))
  }
}
