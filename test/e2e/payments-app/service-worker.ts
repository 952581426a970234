import { sendInBackground } from 'holdfast/scheduler'

sendInBackground({ headers: (account) => ({ Authorization: `Bearer ${account}` }) })
