import { openDiary } from './diary.js'

// The modules load while the process before this one is still working.
process.once('message', async ({ name, ...setup }) => {
  const diary = openDiary(setup)
  if (name) await diary.workForEver(name, (what) => process.send(what))
  else process.send(await diary.finish())
})
process.send('loaded')
