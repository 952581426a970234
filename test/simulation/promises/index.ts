import { checkPhotos } from '../files/file-checks.js'
import { checkDeleteRules, checkDeletesWait } from '../relations/delete-checks.js'
import { checkParts, checkPartsAreKept } from '../relations/part-checks.js'
import { checkLabelsArrive, checkRequests } from '../relations/request-checks.js'
import type { World } from '../world.js'
import { checkNothingIsLost } from './1-nothing-is-lost.js'
import { checkNothingHappensTwice } from './2-nothing-happens-twice.js'
import { checkNoInvalidMixIsSent, checkNothingIsOverwritten } from './2-nothing-is-overwritten.js'
import { checkScreen } from './3-the-screen-is-true.js'
import { checkAccounts, checkVanishedRows } from './4-nothing-goes-back.js'
import { checkBlockers } from './5-only-dependants-wait.js'
import { checkOrder } from './6-order-is-kept.js'
import { checkConflictsAreReal, checkProblems } from './conflicts.js'

const SCREEN_CHECKS = [
  checkNothingIsLost,
  checkScreen,
  checkVanishedRows,
  checkBlockers,
  checkConflictsAreReal,
  checkProblems,
  checkDeleteRules,
  checkParts,
  checkPhotos,
]

/** Checks all six promises. Call it when the world is at rest. */
export function checkPromises(world: World): void {
  for (const device of world.devices) {
    for (const user of Object.values(device.users)) {
      checkAccounts(world, user)
      checkNothingHappensTwice(world, device, user)
      checkNothingIsOverwritten(world, user)
      checkNoInvalidMixIsSent(world, user)
      checkOrder(world, user)
      checkRequests(world, device, user)
      checkLabelsArrive(world, user)
      checkDeletesWait(world, user)
      checkPartsAreKept(world, user)
    }
    // Behind a stalled commit, the screen is waiting for its reads.
    if (device.unstall || device.isDown) continue
    for (const check of SCREEN_CHECKS) check(world, device.user)
  }
}
