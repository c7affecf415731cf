type Chunks = AsyncIterable<Uint8Array> | null;

/** Passes chunks on as they arrive. At the first over the limit, it closes the source and throws `tooLarge()`. */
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

/** Reads a whole body or file, and throws `tooLarge()` as soon as it passes the limit. */
export async function boundedBytes(
  chunks: Chunks,
  maxBytes: number,
  tooLarge: () => Error,
): Promise<Buffer<ArrayBuffer>> {
  const held: Uint8Array[] = [];
  for await (const chunk of boundedChunks(chunks, maxBytes, tooLarge)) held.push(chunk);
  return Buffer.concat(held);
}
