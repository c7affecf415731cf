import type { Dispatcher } from 'undici';

/**
 * Waits for an action's answer as long as it takes. Node's own fetch gives up after five minutes, which would withdraw
 * a request for a person who is still signing in. The global dispatcher is kept, since it may hold a proxy.
 */
export const patientFetch: typeof fetch = async (input, init) => {
  if (!/\/(actions|batches)(\?|$)/.test(String(input))) return fetch(input, init);
  const { getGlobalDispatcher } = await import('undici');
  const dispatcher: Pick<Dispatcher, 'dispatch'> = {
    dispatch: (options, handler) => getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0 }, handler),
  };
  return fetch(input, { ...init, ...({ dispatcher } as object) });
};
