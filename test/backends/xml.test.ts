import { tasks } from './recipes/xml.js'
import { describeFormat, itIsRefusedByTheProbe } from './story/format.suite.js'
import { xmlApi } from './support/xml-api.js'

describeFormat({ tasks, api: xmlApi })
itIsRefusedByTheProbe({ tasks, api: xmlApi }, '/tasks', 'request-failed: The list was answered with 406')
