/**
 * A 64-bit hash of bytes that come in chunks, to recognise a response or a value that has come before. It is not
 * cryptographic, because SHA-256 in JavaScript would take longer than parsing the response. Databases hold its results,
 * so changing it needs a new format.
 */
export class Digest {
  length = 0
  #low = 0x811c9dc5 | 0
  #high = 0x41c6ce57

  add(chunk: Uint8Array): void {
    let [low, high] = [this.#low, this.#high]
    for (let index = 0; index < chunk.length; index++) {
      low = Math.imul(low ^ (chunk[index] as number), 0x9e3779b1)
      low ^= low >>> 15
      high = Math.imul(high ^ low, 0x85ebca6b)
      high ^= high >>> 13
    }
    this.length += chunk.length
    this.#low = low
    this.#high = high
  }

  /** The hash as 16 hexadecimal digits. */
  toString(): string {
    return [this.#high, this.#low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('')
  }
}
