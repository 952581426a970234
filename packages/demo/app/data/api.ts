import { ofetch } from 'ofetch'

export const API_URL = new URL('/api', location.href).href

/** For what goes around holdfast: signing in, and the demo's switches. */
export const api = ofetch.create({ baseURL: API_URL, retry: false, timeout: 30_000 })
