import type { CallOptions } from './connection.ts';

/** The `x402Client` of `@x402/core` is one. */
export interface X402Client {
  createPaymentPayload(challenge: never): Promise<unknown>;
}

export interface ClientOptions {
  /** The default is `http://127.0.0.1:4020`. */
  url?: string;
  /** Give an account's API key or a session's token. On the server's own pages the cookie is enough. */
  apiKey?: string;
  /** This signs each minute's payment as it falls due, once its terms have been checked. */
  x402Client?: X402Client;
  /** In Node, a fetch that pays x402 challenges can sign in place of `x402Client`. */
  payingFetch?: typeof fetch;
  /** All of this client's sessions together may cost at most this much. Paying over x402 needs it. */
  maxTotalUsd?: string | number;
  /** This is told why a later minute was not paid. The session then ends, unless the server asks again. */
  onPaymentError?: (error: unknown) => void;
  fetch?: typeof fetch;
  /** Clients that name one object share one total cap, as those of a server that has moved must. @internal */
  capHolder?: object;
}

export interface StartOptions extends CallOptions {
  /** The key is random by default. Keep your own to repeat a hire safely from another process. */
  idempotencyKey?: string;
}
