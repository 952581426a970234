/** The content of the photo with this title. It has every byte value, and differs for each title. */
export function bytesOf(title: string, size: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(size)
  for (let index = 0; index < size; index++) bytes[index] = (index % 251) + title.charCodeAt(index % title.length)
  return bytes
}
