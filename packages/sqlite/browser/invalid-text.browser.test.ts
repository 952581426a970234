import { invalidTextSuite } from '../invalid-text.suite.js'

invalidTextSuite()
