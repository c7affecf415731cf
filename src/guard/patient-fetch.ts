import type { Dispatcher } from 'undici';

/** Lifts undici's limit of five minutes on the wait for an answer, and for each part of its body. */
export function withoutTimeouts(dispatcher: Dispatcher): Pick<Dispatcher, 'dispatch'> {
  return {
    dispatch: (options, handler) => dispatcher.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  };
}

/** A `fetch` that waits until its signal aborts. It keeps the global dispatcher, which may hold a proxy. */
export const patientFetch: typeof fetch = async (input, init) => {
  const { getGlobalDispatcher } = await import('undici');
  return fetch(input, { ...init, ...({ dispatcher: withoutTimeouts(getGlobalDispatcher()) } as object) });
};
