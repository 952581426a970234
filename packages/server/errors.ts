type ServerErrorCode = 'invalid-config' | 'invalid-parameter' | 'limit-exceeded' | 'transaction-ended'

/** A fault in the server's own code or set-up. A client's fault is answered with a problem response instead. */
export class ServerError extends Error {
  override readonly name = 'ServerError'
  readonly code: ServerErrorCode

  constructor(code: ServerErrorCode, message: string) {
    super(message)
    this.code = code
  }
}
