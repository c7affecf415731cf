const MAX_REPLY_BYTES = 4 * 1024 * 1024;

/** Follows no redirect, which would carry the key to another host, and reads no endless reply. */
export function providerFetch(send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await send(input, { ...init, redirect: 'manual' });
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) throw new Error('its reply is larger than 4 MB');
      chunks.push(chunk);
    }
    const { status, statusText } = response;
    const body = size > 0 ? Buffer.concat(chunks) : null;
    return new Response(body, { status, statusText, headers: [...response.headers] });
  };
}
