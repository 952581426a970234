import { expect, waitFor, within } from 'storybook/test'

/** Waits until the list with this name holds exactly these lines. */
export async function expectList(root: HTMLElement, name: string, lines: string[]): Promise<void> {
  const read = (): string[] =>
    [...within(root).getByLabelText(name).children].map(({ textContent }) => textContent.replace(/\s+/g, ' ').trim())
  await waitFor(() => expect(read()).toEqual(lines))
}

/** Waits until the diagram, whether alone or in the panel, has this state lit. */
export async function expectLit(root: HTMLElement, state: string): Promise<void> {
  const lit = (): string | null | undefined => {
    const scope = root.querySelector('holdfast-devtools')?.shadowRoot ?? root
    return scope.querySelector('holdfast-statechart')?.shadowRoot?.querySelector('[aria-current=true]')?.ariaLabel
  }
  await waitFor(() => expect(lit()).toBe(state))
}

/** Presses a button of the devtools, and waits until the panel has acted on it. */
export async function pressInPanel(root: HTMLElement, name: string): Promise<void> {
  const panel = root.querySelector('holdfast-devtools')?.shadowRoot?.querySelector('section') as HTMLElement
  const button = await within(panel).findByRole('button', { name })
  button.click()
  await waitFor(() => expect(within(panel).queryByRole('button', { name })).toBeNull())
}
