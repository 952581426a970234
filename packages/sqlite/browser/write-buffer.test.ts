import fc from 'fast-check'
import { expect, it } from 'vitest'
import { coalesceWrites } from './write-buffer.js'

function fileSystem(size = 256) {
  class Handle {
    bytes = new Uint8Array(size)
    writes = 0
    write(bytes: Uint8Array, { at }: { at: number }) {
      this.writes++
      const fitting = bytes.subarray(0, size - at)
      this.bytes.set(fitting, at)
      return fitting.length
    }
    read() {
      return this.bytes.slice()
    }
    getSize() {}
    truncate() {}
    flush() {}
    close() {}
  }
  return Handle
}

it('makes one write of those that follow each other, by the time of the flush', () => {
  const Handle = fileSystem(4)
  coalesceWrites(Handle.prototype)
  const file = new Handle()
  file.write(Uint8Array.of(1, 2), { at: 0 })
  file.write(Uint8Array.of(3, 4), { at: 2 })
  file.flush()
  expect([file.writes, [...file.bytes]]).toEqual([1, [1, 2, 3, 4]])
})

it('fails the flush if the disk was too small, and then goes on', () => {
  const Handle = fileSystem(1)
  coalesceWrites(Handle.prototype)
  const file = new Handle()
  file.write(Uint8Array.of(1, 2), { at: 0 })
  expect(() => file.flush()).toThrow('write() failure')
  expect(() => file.flush()).not.toThrow()
})

it('leaves two files as any order of plain writes would', () => {
  const writes = fc.array(fc.tuple(fc.nat(1), fc.nat(6), fc.uint8Array({ maxLength: 3 })))
  const property = fc.property(writes, (steps) => {
    const [plain, joined] = [false, true].map((joins) => {
      const Handle = fileSystem()
      if (joins) coalesceWrites(Handle.prototype)
      const files = [new Handle(), new Handle()]
      for (const [file, at, bytes] of steps) files[file]!.write(bytes, { at })
      return files.map((file) => file.read())
    })
    expect(joined).toEqual(plain)
  })
  fc.assert(property, { seed: 1 })
})
