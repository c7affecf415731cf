type Chunks = AsyncIterable<Uint8Array> | null;

/** The chunks as they arrive. At the first that passes the limit, the source is closed and `tooLarge()` is thrown. */
export async function* boundedChunks(
  chunks: Chunks,
  maxBytes: number,
  tooLarge: () => Error,
): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge();
    yield chunk;
  }
}

/** A whole body or file, under the same limit. */
export async function boundedBytes(
  chunks: Chunks,
  maxBytes: number,
  tooLarge: () => Error,
): Promise<Buffer<ArrayBuffer>> {
  const held: Uint8Array[] = [];
  for await (const chunk of boundedChunks(chunks, maxBytes, tooLarge)) held.push(chunk);
  return Buffer.concat(held);
}
