/** A content coding for request bodies. */
export interface CompressionBackend {
  /** The value of Content-Encoding. */
  encoding: string
  /** The same input must give the same output, because a server may compare a retry with the first attempt. */
  compress(body: Uint8Array): Promise<Uint8Array>
}

/** Gzip by CompressionStream, which every supported platform has. Its header holds no timestamp. */
export const gzip: CompressionBackend = {
  encoding: 'gzip',
  async compress(body) {
    const source = new ReadableStream<BufferSource>({
      start(controller) {
        // One chunk, so that the output cannot depend on how the input was cut.
        controller.enqueue(body as Uint8Array<ArrayBuffer>)
        controller.close()
      },
    })
    return new Uint8Array(await new Response(source.pipeThrough(new CompressionStream('gzip'))).arrayBuffer())
  },
}
