import { CommandError } from '../command-error.js'

/** An error in the command's arguments. The message must not quote them, because they may hold credentials. */
export function mistake(message: string): CommandError {
  return new CommandError('invalid-arguments', `${message}\nRun "npx holdfast probe --help" for the options.`)
}
