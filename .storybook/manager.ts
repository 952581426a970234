import { addons } from 'storybook/manager-api'

// A story shows its own steps and controls, so the addon panel would only cover the lower part of it.
addons.setConfig({ layoutCustomisations: { showPanel: () => false } })
