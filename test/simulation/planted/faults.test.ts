import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { PLANTED, urlOf } from './faults.js'

it.each(PLANTED)('can still plant the fault: $name', ({ patches }) => {
  for (const patch of patches) {
    const occurrences = readFileSync(urlOf(patch), 'utf8').split(patch.find).length - 1
    expect(occurrences, `Update the patch: packages/${patch.file} must contain "${patch.find}" exactly once.`).toBe(1)
  }
})
