import type { Row } from 'holdfast'
import { ImagePlus } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { MAX_PHOTO_NAME_LENGTH, PHOTO_TYPES, type Task } from '../../model.js'
import { useClient } from '../data/hooks.js'
import { attempt } from '../shell/notice.js'

/** A button that lets the user choose any number of photos for a task. Each becomes a row with one file. */
export function AddPhotos({ task }: { task: Row<Task> }): ReactNode {
  const { photos } = useClient().collections
  const picker = useRef<HTMLInputElement>(null)

  async function add(input: HTMLInputElement): Promise<void> {
    const images = [...(input.files ?? [])]
    // Otherwise choosing the same file again would not count as a change.
    input.value = ''
    for (const image of images) {
      await photos.create({ taskId: task.key, name: image.name.slice(0, MAX_PHOTO_NAME_LENGTH) }, { files: { image } })
    }
  }

  return (
    <>
      <button
        type="button"
        className="icon"
        aria-label={`Add photos to ${task.data.title}`}
        onClick={() => picker.current?.click()}
      >
        <ImagePlus />
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        multiple
        accept={PHOTO_TYPES.join()}
        onChange={({ target }) => void attempt(add(target))}
      />
    </>
  )
}
