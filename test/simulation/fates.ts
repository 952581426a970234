/** One request on its way. */
export interface Trip {
  isWrite: boolean
  isConditional: boolean
  /** The server deduplicates every write. */
  isKeyed: boolean
  /** False for a create or an action without a key. No client can keep the network's resend from doubling that. */
  mayBeResent: boolean
  /** Hands the request to the server. */
  deliver(): Promise<Response>
  /** Hands it over twice, as a browser does. With `runningMs`, the first is still running when the second arrives. */
  resend(runningMs?: number): Promise<Response>
  /** Resolves when a later step releases it, and rejects if one drops it. */
  hold(): Promise<void>
}

type Carry = (trip: Trip) => Promise<Response>

export const networkError = (cause?: Error): TypeError => new TypeError('Failed to fetch', { cause })

const deliver: Carry = (trip) => trip.deliver()
const lose = (): Promise<never> => Promise.reject(networkError())
const arriveLater = (trip: Trip): void => void trip.hold().then(trip.deliver, () => {})

/** Something in front of the server answers in its place. */
const answer =
  (status: number, headers: Record<string, string> = {}, body = ''): Carry =>
  async () =>
    new Response(body, { status, headers })
const applied =
  (carry: Carry): Carry =>
  (trip) =>
    trip.deliver().then(() => carry(trip))
const only =
  (condition: 'isWrite' | 'isConditional' | 'isKeyed' | 'mayBeResent', carry: Carry): Carry =>
  (trip) =>
    trip[condition] ? carry(trip) : trip.deliver()
const altered =
  (alter: (response: Response) => Response | false): Carry =>
  (trip) =>
    trip.deliver().then((response) => alter(response) || response)
const renumbered = (from: number, status: number): Carry =>
  altered((response) => response.status === from && new Response(response.body, { status, headers: response.headers }))

/** Fetch reports a body that is shorter than its stated length. Without one, only the JSON shows that it was cut off. */
const cutOff = (headers: Headers): BodyInit =>
  headers.has('content-length')
    ? new ReadableStream({ pull: (controller) => controller.error(networkError()) })
    : '{"id": 1, "tit'

const HTML = { 'content-type': 'text/html' }
const loginPage = answer(200, HTML, '<html>Sign in</html>')

/**
 * What can become of a request. None lies: a status that means "not applied" comes only when it was not, and 400,
 * 404, 410 and 422, which speak of the row or the content, come only from the server itself.
 */
export const FATES = {
  deliver,
  'refuse connection': () => Promise.reject(networkError(Object.assign(new Error(), { code: 'ECONNREFUSED' }))),
  'drop request': lose,
  'lose response': applied(lose),
  'hold request': (trip) => trip.hold().then(trip.deliver),
  'hold response': (trip) => trip.deliver().then((response) => trip.hold().then(() => response)),
  'late request'(trip) {
    arriveLater(trip)
    return lose()
  },
  resent: only('mayBeResent', (trip) => trip.resend()),
  'resent while running': only('mayBeResent', (trip) => trip.resend(1_500)),
  'resent while running for long': only('mayBeResent', (trip) => trip.resend(25_000)),
  'duplicate later': only('isKeyed', (trip) => trip.deliver().finally(() => arriveLater(trip))),
  'no body': only(
    'isWrite',
    altered(({ ok, status, headers }) => ok && new Response(null, { status, headers })),
  ),
  'cut-off body': altered(({ ok, headers }) => ok && new Response(cutOff(headers), { headers })),
  'login page': loginPage,
  'login page, applied': applied(loginPage),
  302: answer(302, { location: '/login' }),
  '400 for 422': renumbered(422, 400),
  401: answer(401),
  403: answer(403),
  '403, Retry-After': answer(403, { 'retry-after': '2' }),
  408: answer(408),
  409: only('isWrite', answer(409)),
  '410 for 404': renumbered(404, 410),
  412: only('isConditional', answer(412)),
  '413, Retry-After': answer(413, { 'retry-after': '2' }),
  425: answer(425),
  429: answer(429),
  '429, Retry-After': answer(429, { 'retry-after': '2' }),
  500: answer(500),
  '500, applied': applied(answer(500)),
  '502, applied': applied(answer(502, HTML, '<html>Bad gateway</html>')),
  503: answer(503),
  '503, applied': applied(answer(503, HTML, '<html>Service unavailable</html>')),
  '503, Retry-After': answer(503, { 'retry-after': '30' }),
  '504, arrives later'(trip) {
    arriveLater(trip)
    return answer(504)(trip)
  },
  511: answer(511),
} satisfies Record<string, Carry>

export type Fate = keyof typeof FATES
