import { tasks } from './recipes/xml.js'
import { describeFormat } from './story/format.suite.js'
import { xmlApi } from './support/xml-api.js'

describeFormat({ tasks, api: xmlApi })
