import type { Row } from 'holdfast'
import { ImageOff, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Photo } from '../../model.js'
import { useClient, useFileUrl, useOutbox } from '../data/hooks.js'
import { Rejection } from '../sync/rejection.js'
import { StatusBadge } from '../sync/status-badge.js'
import { type DeleteWithUndo, deleteButtonId } from '../undo/use-undo.js'
import type { ShownPhoto } from './use-photos-by-task.js'

/** Thumbnails, each with its state and a button that deletes it, or else with the decision that it needs. */
export function PhotoList({ shown, onDelete }: { shown: ShownPhoto[]; onDelete: DeleteWithUndo }): ReactNode {
  const { photos } = useClient().collections
  return (
    <ul className="photos" aria-label="Photos">
      {shown.map(({ row, problem }) => (
        <li key={row.key} tabIndex={-1}>
          <div className="photo" title={row.data.name}>
            <Thumbnail row={row} />
            {row.sync.status !== 'confirmed' && <UploadState row={row} />}
            {!problem && (
              <button
                type="button"
                className="icon"
                id={deleteButtonId(row.key)}
                aria-label={`Delete the photo ${row.data.name}`}
                onClick={() => onDelete(`the photo ${row.data.name}`, (options) => photos.delete(row, options))}
              >
                <X />
              </button>
            )}
          </div>
          {problem && <Rejection problem={problem} />}
        </li>
      ))}
    </ul>
  )
}

/** The file comes from the device. If another device has added it, holdfast downloads it once and keeps it. */
function Thumbnail({ row }: { row: Row<Photo> }): ReactNode {
  const { name } = row.data
  const { data: url, error } = useFileUrl('photos', row, 'image')
  const [unreadableUrl, setUnreadableUrl] = useState<string>()
  if (error) return <ImageOff role="img" aria-label={`${name} is not on this device yet`} />
  if (!url) return null
  if (url === unreadableUrl) return <ImageOff role="img" aria-label={`${name} cannot be shown`} />
  return <img src={url} alt={name} onError={() => setUnreadableUrl(url)} />
}

/** A bar while the photo is being sent, and its status at other times. */
function UploadState({ row }: { row: Row<Photo> }): ReactNode {
  const progress = useOutbox({ collection: 'photos', key: row.key }).data?.[0]?.progress
  if (!progress) return <StatusBadge status={row.sync.status} />
  return <progress aria-label={`Uploading ${row.data.name}`} value={progress.sentBytes} max={progress.totalBytes} />
}
