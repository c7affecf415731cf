import type { X402Client } from './client-options.ts';
import { createIdempotencyKey } from './connection.ts';
import { ApiError, type Challenge } from './errors.ts';

/** Returns the value of the `Payment-Signature` header. */
export type Signer = (challenge: Challenge) => Promise<string>;

const toBase64 = (json: unknown): string =>
  btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(json))));

export function signWithClient(client: X402Client): Signer {
  return async (challenge) => toBase64(await client.createPaymentPayload(challenge as never));
}

/**
 * A paying fetch signs whatever challenge it is answered with, and shows none. So it never meets the server: it is
 * pointed at a loopback port that answers with the checked challenge, and its signature is collected there.
 */
export function signWithFetch(payingFetch: typeof fetch): Signer {
  const http = globalThis.process?.getBuiltinModule?.('http');
  if (!http) throw new ApiError({ code: 'invalid_request', message: 'payingFetch needs Node. Give x402Client.' });
  return async (challenge) => {
    const path = `/${createIdempotencyKey()}`;
    let signature: unknown;
    const server = http.createServer(({ url, headers }, response) => {
      if (url === path) signature ??= headers['payment-signature'];
      response.writeHead(signature ? 200 : 402, { 'payment-required': toBase64(challenge), connection: 'close' }).end();
    });
    await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
    await payingFetch(`http://127.0.0.1:${(server.address() as { port: number }).port}${path}`).finally(() =>
      server.close(),
    );
    if (typeof signature === 'string') return signature;
    throw new ApiError({ code: 'payment_required', message: 'payingFetch signed nothing.' });
  };
}
