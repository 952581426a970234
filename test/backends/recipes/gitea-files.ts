import { multipart } from 'holdfast/files'

type Issue = { assets: { id: number; uuid: string }[] }

const newest = ({ assets }: Issue) => assets.toSorted((a, b) => b.id - a.id)[0]

export const files = {
  photo: multipart({
    field: 'attachment',
    request: ({ id }) => ({ method: 'POST', path: `/issues/${id}/assets` }),
    remove: ({ id, item }) => ({ method: 'DELETE', path: `/issues/${id}/assets/${newest(item)?.id}` }),
    url: (issue) => (newest(issue) ? `/attachments/${newest(issue)?.uuid}` : null),
  }),
}
