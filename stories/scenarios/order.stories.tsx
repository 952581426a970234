import type { Meta } from '@storybook/react-vite'
import { scenario } from '../stage/scenario.js'
import { sync } from './steps.js'

export default { title: 'Scenarios/Order' } satisfies Meta

export const ParentAndChild = scenario({
  about: 'The task waits for its project, and is then sent with the id that the server gave the project.',
  steps: [
    {
      label: 'Add a project, and a task in it',
      async run({ projects, tasks }) {
        const { key } = await projects.create({ title: 'Moving house' })
        await tasks.create({ title: 'Pack the books', projectId: key })
      },
      app: ['Moving house (pending)', 'Pack the books (pending)'],
    },
    {
      label: 'The server answers 503 for the project',
      run({ server, client }) {
        server.answer({ status: 503 }, { match: 'POST /projects' })
        return client.sync()
      },
      network: ['POST /projects → 503'],
    },
    {
      label: 'The server recovers',
      run: sync,
      app: ['Moving house (confirmed)', 'Pack the books (confirmed)'],
      server: ['Moving house', 'Pack the books · in project 1'],
      lit: 'confirmed',
    },
  ],
})

const said = [
  { room: 'lunch', title: 'Lunch: anyone hungry?' },
  { room: 'lunch', title: 'Lunch: leaving now' },
  { room: 'news', title: 'News: the build is green' },
]

export const ChatOrder = scenario({
  about: 'With sendInOrder, the messages of one room go one at a time. A stuck room holds back no other.',
  steps: [
    {
      label: 'Write two messages in one room, and one in another',
      async run({ messages }) {
        for (const message of said) await messages.create(message)
      },
      app: said.map(({ title }) => `${title} (pending)`),
    },
    {
      label: 'The first message fails',
      run({ server, client }) {
        server.answer({ status: 503 }, { match: ({ body }) => String(JSON.stringify(body)).includes('hungry') })
        return client.sync()
      },
      server: ['News: the build is green'],
    },
    {
      label: 'The retry succeeds, and the second message follows',
      run: sync,
      app: said.map(({ title }) => `${title} (confirmed)`),
      server: ['News: the build is green', 'Lunch: anyone hungry?', 'Lunch: leaving now'],
      lit: 'confirmed',
    },
  ],
})
