import { type UploadEvent, uploadMachine } from 'holdfast/machines'
import { createActor } from 'xstate'
import type { UploadContext } from './port.js'

/** One step of an upload. It resolves to whether the server now has the whole file. */
interface Step {
  run(): Promise<boolean>
  /** What each status of a refusal means. Any other ends the attempt. */
  refusals?: Record<number, 'addressRefused' | 'offsetRefused'>
}

/** How one protocol does the upload machine's actions. */
export interface Protocol {
  getAddress: Step
  askOffset?: Step
  sendBytes: Step
}

/** Runs the upload machine to its end. It rejects with the error of the step that made it fail. */
export function runUpload(protocol: Protocol, canResume: boolean, context: UploadContext): Promise<void> {
  let lastError: unknown
  const action = (name: keyof Protocol) => (): void => {
    const { run, refusals } = protocol[name] as Step
    const eventOf = (error: unknown): UploadEvent => {
      lastError = error
      return { type: refusals?.[Object(error).httpStatus] ?? 'failed' }
    }
    void run()
      .then((isComplete): UploadEvent => ({ type: 'done', isComplete }), eventOf)
      .then(actor.send)
  }
  const actions = { getAddress: action('getAddress'), askOffset: action('askOffset'), sendBytes: action('sendBytes') }
  const actor = createActor(uploadMachine.provide({ actions }), { input: { canResume } })
  context.showMachine(actor)
  return new Promise((resolve, reject) => {
    actor.subscribe({ complete: () => (actor.getSnapshot().matches('uploaded') ? resolve() : reject(lastError)) })
    actor.start()
  })
}
