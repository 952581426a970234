export { fullText } from './full-text.js'
