import type { Key, Row } from 'holdfast'
import type { ReactNode } from 'react'
import type { Tag } from '../../model.js'

interface TagPickerProps {
  tags: Row<Tag>[]
  chosen: readonly Key[]
  onChange(chosen: Key[]): void
}

/** A checkbox for each tag. A tag is chosen by its key, which it has even before the server gives it an id. */
export function TagPicker({ tags, chosen, onChange }: TagPickerProps): ReactNode {
  if (tags.length === 0) return null
  return (
    <fieldset className="tag-picker">
      <legend>Tags</legend>
      {tags.map(({ key, data }) => (
        <label key={key} className="tag">
          <input
            type="checkbox"
            checked={chosen.includes(key)}
            onChange={({ target }) =>
              onChange(target.checked ? [...chosen, key] : chosen.filter((each) => each !== key))
            }
          />
          {data.name}
        </label>
      ))}
    </fieldset>
  )
}
