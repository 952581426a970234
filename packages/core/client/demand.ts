import { HoldfastError } from '../model/index.js'

export const COUNT = 'a whole number, 1 or more'

export const isFunction = (value: unknown): boolean => typeof value === 'function'
export const isCount = (value: number): boolean => Number.isSafeInteger(value) && value > 0

/** Throws `invalid-config` unless `isSo` is truthy. The message names the option and says what it must be. */
export function demand(isSo: unknown, option: string, what: string): void {
  if (!isSo) throw new HoldfastError('invalid-config', `${option} must be ${what}.`)
}
