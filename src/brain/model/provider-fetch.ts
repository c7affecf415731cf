import { boundedBytes } from '../../guard/bounded-bytes.ts';

const MAX_REPLY_BYTES = 4 * 1024 * 1024;

const tooLarge = (): Error => new Error('its reply is larger than 4 MB');

/**
 * Wraps `fetch` to limit a reply's size, and to follow no redirect, which would carry the key to another host. `query`
 * is that of the base URL, which the libraries would leave in the middle of the address.
 */
export function createProviderFetch(send: typeof fetch, query: URLSearchParams): typeof fetch {
  return async (input, init) => {
    const url = new URL(String(input));
    for (const [name, value] of query) url.searchParams.set(name, value);
    const response = await send(url.href, { ...init, redirect: 'manual' });
    const bytes = await boundedBytes(response.body, MAX_REPLY_BYTES, tooLarge);
    const { status, statusText } = response;
    const body = bytes.length > 0 ? bytes : null;
    return new Response(body, { status, statusText, headers: [...response.headers] });
  };
}
