/** Counters since the plugin was created, for the URLs that it `accepts`. */
export interface CompressionStats {
  requests: {
    /** Bodies sent compressed. */
    compressed: number
    /** Bodies sent as they were: small, media, no smaller compressed, or for a server that has refused. */
    skipped: number
    /** Those of `compressed` that were answered with 415, and sent again plain. */
    refused: number
    /** Those of `skipped` on which the backend failed. */
    failed: number
    /** The size before encoding of the bodies that were sent compressed. */
    originalBytes: number
    /** The size of the same bodies as they were sent. */
    wireBytes: number
    encodeMs: number
  }
  /** Only bodies that were read to their end. */
  responses: {
    count: number
    decodedBytes: number
    /** Those whose size on the wire is known, from Content-Length. */
    measured: { count: number; wireBytes: number; decodedBytes: number }
  }
}

export function noStats(): CompressionStats {
  return {
    requests: { compressed: 0, skipped: 0, refused: 0, failed: 0, originalBytes: 0, wireBytes: 0, encodeMs: 0 },
    responses: { count: 0, decodedBytes: 0, measured: { count: 0, wireBytes: 0, decodedBytes: 0 } },
  }
}
