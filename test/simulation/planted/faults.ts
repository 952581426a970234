/** Replaces one piece of the product's source as it is loaded. The files themselves are never changed. */
export interface Patch {
  /** Under `packages/`. */
  file: string
  /** It must occur exactly once in the file. Keep it short, so that it outlives changes around it. */
  find: string
  replace: string
}

/** A bug that the simulation must be able to see. */
export interface PlantedFault {
  name: string
  patches: Patch[]
}

export const urlOf = ({ file }: Patch): URL => new URL(`../../../packages/${file}`, import.meta.url)

const fault = (name: string, ...patches: [file: string, find: string, replace: string][]): PlantedFault => ({
  name,
  patches: patches.map(([file, find, replace]) => ({ file, find, replace })),
})

export const PLANTED: PlantedFault[] = [
  fault('no version is sent', ['rest/requests.ts', 'intent.conditional && options.version', 'false']),
]
