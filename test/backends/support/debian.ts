import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

/** A set-up that installs packages may first have to wait for other installs, such as that of the browsers. */
export const INSTALL_TIMEOUT_MS = 20 * 60_000

/** Installs those of the Debian packages that are missing. */
export async function debianPackages(...names: string[]): Promise<void> {
  await promisify(execFile)(fileURLToPath(new URL('../../../.ci/apt-install', import.meta.url)), names)
}
