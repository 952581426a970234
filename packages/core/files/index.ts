// The files on this device: saving them with their rows, downloading them, and removing those that no row needs.

export { removeCachedFiles } from './dropped-files.js'
export { FileKeeper } from './keeper.js'
export { RowFileReader } from './reader.js'
export { SaveQueue } from './save-queue.js'
