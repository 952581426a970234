import { SQLocalProcessor } from 'sqlocal'
import { Driver } from './driver.js'
import { guardFileSystem } from './pool-guards.js'

guardFileSystem()

const processor = new SQLocalProcessor(new Driver())

self.onmessage = (event) => void processor.postMessage(event)
processor.onmessage = (message, transfer) => self.postMessage(message, { transfer })
