import { collection } from 'holdfast'
import { multipart } from 'holdfast/files'
import { cursorPaging, etag, linkPaging, type RestOptions, rest } from 'holdfast/rest'
import { codec, Schema } from 'holdfast/schema'
import { fullText } from 'holdfast/search'
import { Message, Photo, Positioned, Tag, Task } from '../../model.js'

/** The API's feeds already answer in the shape that holdfast reads. */
const feedAt = (path: string): RestOptions['changes'] => ({
  request: (cursor) => ({ method: 'GET', path, query: { cursor } }),
  read: (body) => body,
})

/** All that holdfast is told about the API. */
export const collections = {
  tasks: collection({
    schema: codec(Schema.Struct({ ...Task.fields, ...Positioned.fields })),
    serverFields: ['position'],
    remote: rest('/tasks', {
      idempotency: true,
      version: etag({ field: 'etag' }),
      paging: linkPaging({ sizeParam: 'limit' }),
      changes: feedAt('/tasks/changes'),
    }),
    // The server takes a deleted tag off its tasks, so the device shows the same at once.
    refs: { tags: { to: 'tags', onDelete: 'clear' } },
    search: fullText(['title', 'notes']),
    conflict: 'merge-fields',
    // If two people change a task's tags, the additions and removals of both are kept.
    merge: { tags: 'set' },
    // The first release of the demo stored tasks without tags.
    migrations: [(task) => ({ tags: [], ...task })],
  }),

  tags: collection({
    schema: codec(Schema.Struct({ ...Tag.fields, ...Positioned.fields })),
    serverFields: ['position'],
    remote: rest('/tags', { idempotency: true }),
  }),

  photos: collection({
    schema: codec(Schema.Struct({ ...Photo.fields, ...Positioned.fields })),
    serverFields: ['position'],
    remote: rest('/photos', { idempotency: true }),
    // The server deletes a task's photos with it.
    refs: { taskId: { to: 'tasks', onDelete: 'cascade' } },
    // The file is sent in the row's create, as a form. The item's field `image` says where to download it.
    files: { image: multipart() },
  }),

  messages: collection({
    schema: codec(Message),
    serverFields: ['author', 'sequence', 'sentAt'],
    indexes: [['sequence']],
    sendInOrder: true,
    remote: rest('/messages', {
      idempotency: true,
      unwrap: (body, { kind }) => (kind === 'list' ? body.items : body),
      paging: cursorPaging({
        param: 'before',
        sizeParam: 'limit',
        next: () => null,
        previous: (body) => body.previous,
      }),
      changes: feedAt('/messages/changes'),
    }),
  }),
}
