import type { Preview } from '@storybook/react-vite'
import { configure } from 'storybook/test'
import '../stories/stories.css'

// The first story has to wait for SQLite and elkjs.
configure({ asyncUtilTimeout: 30_000 })

export default {
  parameters: {
    controls: { disable: true },
    options: { storySort: { order: ['Machines', 'Scenarios', ['Failures', 'Conflicts'], 'Frameworks'] } },
  },
} satisfies Preview
