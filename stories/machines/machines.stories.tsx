import type { Meta, StoryObj } from '@storybook/react-vite'
import { expect, userEvent, within } from 'storybook/test'
import { expectLit } from '../page.js'
import { drain, outboxItem, pull, remoteMediator, upload } from './drivables.js'
import { type Drivable, Driver } from './driver.js'

export default { title: 'Machines' } satisfies Meta

/** A story that presses these buttons, and expects the state beside each. */
function driven(drivable: Drivable, walk: [event: string, state: string][]): StoryObj {
  return {
    render: () => <Driver {...drivable} />,
    async play({ canvasElement, canvas }) {
      for (const [event, state] of walk) {
        await userEvent.click(within(canvas.getByLabelText('Possible events')).getByText(event))
        await expectLit(canvasElement, state)
      }
      await expect(canvas.getByLabelText('History').children).toHaveLength(walk.length + 1)
    },
  }
}

export const OutboxItem = driven(outboxItem, [
  ['claimed', 'pending.preparing'],
  ['frozen with a key', 'pending.sending'],
  ['unanswered', 'pending.backingOff'],
  ['due', 'pending.ready'],
  ['claimed', 'pending.preparing'],
  ['frozen as before', 'pending.sending'],
])

export const DrainLoop = driven(drain, [
  ['wake', 'running.working.claiming'],
  ['claimed: needs contact', 'running.working.probing'],
  ['unreached', 'running.resting.offline'],
  ['observed: unsaved answers', 'running.resting.offline'],
  ['hint', 'running.working.recovering'],
  ['observed: all clear', 'running.working.recovering'],
  ['claimed nothing', 'running.working.claiming'],
  ['claimed one', 'running.working.sending'],
])

export const Pull = driven(pull, [
  ['requested', 'waitingForSlot'],
  ['slotGranted', 'running.followingFeed'],
  ['failed: 429', 'backingOff'],
  ['requested', 'waitingForSlot'],
  ['slotGranted', 'running.followingFeed'],
  ['cursorExpired', 'running.listing'],
  ['done', 'running.checkingAbsent'],
  ['done', 'running.followingFeed'],
])

export const RemoteMediator = driven(remoteMediator, [
  ['opened, stale', 'refreshing'],
  ['append', 'refreshing'],
  ['loaded', 'appending'],
  ['failed', 'idle'],
  ['retry', 'appending'],
])

export const Upload = driven(upload, [
  ['addressRefused', 'addressing'],
  ['done, with bytes left', 'sending'],
  ['offsetRefused', 'resuming'],
  ['done, with bytes left', 'sending'],
])
