import { WRITE_METHODS } from '../model/index.js'

type NavigatorWithBrands = Navigator & { userAgentData?: { brands: { brand: string }[] } }

const brands = (globalThis.navigator as NavigatorWithBrands | undefined)?.userAgentData?.brands ?? []
const isChromium = brands.some(({ brand }) => brand === 'Chromium')

/**
 * Whether the browser might answer this request from its HTTP cache, or keep the response there.
 *
 * All accounts share that cache, so such a request is sent with `cache: 'no-store'`. That mode has a price: it also
 * bypasses the cache of CORS preflights, which adds a round trip to each request to another origin. Chromium never
 * stores the response to a write, so its writes are spared. Firefox does store the responses to POST and PATCH.
 */
export function mayUseBrowserCache({ method = 'GET', redirect }: RequestInit): boolean {
  // A redirect that is followed turns a write into a GET.
  return !(isChromium && WRITE_METHODS.includes(method) && redirect === 'manual')
}
