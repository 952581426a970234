import { rawUpload } from 'holdfast/files'

const photoOf = (id: string | number) => `/tasks/${encodeURIComponent(id)}/photo`

export const files = {
  photo: rawUpload({
    request: ({ id }) => ({ method: 'PUT', path: photoOf(id) }),
    remove: ({ id }) => ({ method: 'DELETE', path: photoOf(id) }),
    url: (doc) => (doc._attachments?.photo ? `.${photoOf(doc._id)}` : null),
    // A new attachment has the old one's path.
    version: (doc) => doc._attachments.photo.digest,
  }),
}
