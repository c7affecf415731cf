import type { Dispatcher } from 'undici';

/**
 * Returns a fetch that waits for an action's answer as long as it takes. Node's own gives up after five minutes,
 * which would withdraw a request for a person who is still signing in.
 */
export function createPatientFetch(): typeof fetch {
  let dispatcher: Dispatcher | undefined;
  return async (input, init) => {
    if (!/\/(actions|batches)(\?|$)/.test(String(input))) return fetch(input, init);
    const undici = await import('undici');
    dispatcher ??= new undici.Agent({ headersTimeout: 0 });
    // undici's own types differ from the global ones only in name.
    const send = undici.fetch as unknown as (input: unknown, init: object) => Promise<Response>;
    return send(input, { ...init, dispatcher });
  };
}
