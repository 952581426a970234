import { sendInBackground } from 'holdfast/scheduler'
import { headers } from './sessions.js'

sendInBackground({ headers })
