import type { StoryObj } from '@storybook/react-vite'
import { expect, userEvent, waitFor } from 'storybook/test'
import { expectList, expectLit, pressInPanel } from '../page.js'
import { type Script, Stage } from './stage.js'

/** A story whose play function runs each step, and checks the page after it. */
export function scenario(script: Script): StoryObj {
  return {
    render: (_, { name }) => <Stage title={name} script={script} />,
    async play({ canvas, canvasElement, step }) {
      for (const [index, { label, panelButtons = [], says, app, server, network, lit }] of script.steps.entries()) {
        await step(label, async () => {
          for (const name of panelButtons) await pressInPanel(canvasElement, name)
          const button = await canvas.findByText(`Run step ${index + 1}`)
          await userEvent.click(button)
          await waitFor(() => expect(button).not.toHaveTextContent(`Run step ${index + 1}`))
          await expect(
            canvas.getByLabelText('Steps').parentElement?.querySelector('[role=alert]')?.textContent,
          ).toBeUndefined()
          if (says) await canvas.findByText(says)
          if (app) await expectList(canvasElement, 'App', app)
          if (server) await expectList(canvasElement, 'Server', server)
          if (network) await expectList(canvasElement, 'Network', network)
          if (lit) await expectLit(canvasElement, lit)
        })
      }
    },
  }
}
