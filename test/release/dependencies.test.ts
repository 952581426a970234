import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import semver from 'semver'
import { expect, it } from 'vitest'
import { manifest, root } from './checkout.js'

const locked: Record<string, { version: string; dev?: boolean; engines?: { node?: string } }> = JSON.parse(
  readFileSync(join(root, 'package-lock.json'), 'utf8'),
).packages

it.each([
  ['xstate', 'its actor scope'],
  ['sqlocal', "its worker's messages"],
  ['@sqlite.org/sqlite-wasm', 'the way its pool uses files'],
  ['@evolu/sqlite-wasm', 'the form in which it takes a key'],
  ['libsql', 'the way its SQLite reads numbers into indexes'],
])('pins %s to one version, because holdfast relies on %s', (name) => {
  const declared = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.devDependencies }[name]
  const installed = Object.entries(locked).filter(([path]) => path.endsWith(`node_modules/${name}`))
  expect(installed.map(([, { version }]) => version)).toEqual([declared])
})

it('gives an app no SQLocal to install, which would bring a withdrawn SQLite with it', () => {
  expect(manifest.dependencies).not.toHaveProperty('sqlocal')
  expect(manifest.devDependencies['@sqlite.org/sqlite-wasm']).not.toMatch(/^3\.5[12]\./)
})

it('declares what the copied part of SQLocal imports, as SQLocal does', () => {
  const sqlocal = JSON.parse(readFileSync(join(root, 'node_modules/sqlocal/package.json'), 'utf8'))
  expect(manifest.dependencies.coincident).toBe(sqlocal.dependencies.coincident)
})

it('gives an app only packages that accept the oldest Node that holdfast does, so that npm prints no warning', () => {
  const oldest = semver.minVersion(manifest.engines.node)!
  const refusing = Object.entries(locked).filter(
    ([, { dev, engines }]) => !dev && !semver.satisfies(oldest, engines?.node ?? '*'),
  )
  expect(refusing.map(([path]) => path)).toEqual([])
})
