import { fileURLToPath } from 'node:url'

const packages = fileURLToPath(new URL('../../packages/', import.meta.url))

/** Vite aliases that resolve the package's own entries to their source. */
export function sourceAliases(platform: 'node' | 'browser') {
  return [
    { find: /^holdfast$/, replacement: `${packages}core/index.ts` },
    { find: /^holdfast\/(.+)$/, replacement: `${packages}$1/index.ts` },
    { find: /^#(.+)-platform$/, replacement: `${packages}$1/${platform}/platform.ts` },
  ]
}
