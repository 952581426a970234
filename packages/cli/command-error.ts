/** What went wrong, in a form that a script can look for. The page of each command in `docs/` explains its codes. */
type CommandErrorCode =
  | 'invalid-arguments'
  | 'invalid-input'
  | 'invalid-response'
  | 'request-failed'
  | 'limit-exceeded'
  | 'file-exists'
  | 'file-unavailable'
  | 'interrupted'
  | 'rows-left'
  | 'rows-lost'

/** A failure that the user can mend. Its message is printed without a stack trace, so it says what to do. */
export class CommandError extends Error {
  override readonly name = 'CommandError'
  readonly code: CommandErrorCode

  constructor(code: CommandErrorCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

/**
 * A mistake in a command's arguments. It is printed with a pointer to that command's `--help`. The message must not quote
 * the value of an argument, because that may be a credential.
 */
export class UsageError extends CommandError {
  constructor(message: string, options?: ErrorOptions) {
    super('invalid-arguments', message, options)
  }
}
