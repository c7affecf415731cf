import { HTTPFacilitatorClient } from '@x402/core/server';
import type { PaymentPayload } from '@x402/core/types';
import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import type { FacilitatorSettings } from '../chain-settings.ts';
import { createTokenSource } from './facilitator-auth.ts';
import { summarizeError } from './unavailable.ts';

const TIMEOUT_MS = 20_000;
/** The pauses before a request is repeated after a 429 or a 5xx. */
const BACKOFF_MS = [300, 1000];

export type Reply<Result> =
  | { kind: 'yes'; result: Result }
  /** The facilitator turned this payment down, or failed at it. */
  | { kind: 'no'; reason: string; transaction: string | undefined }
  /** The facilitator serves no payment now. `message` is a sentence. */
  | { kind: 'down'; message: string; isPassing: boolean };

export interface Support {
  isServed: boolean;
  /** The first is the one that the facilitator proposes. */
  feePayers: string[];
}

export interface FacilitatorClient {
  readSupport(): Promise<Reply<Support>>;
  verify(payload: PaymentPayload): Promise<Reply<null>>;
  /** The result is the transaction that the facilitator names. */
  settle(payload: PaymentPayload): Promise<Reply<string>>;
}

/** A facilitator's words are shown in messages and events, so they are cut down to plain text. */
function toNo(reason: unknown, transaction?: unknown): Reply<never> {
  const plain = String(reason ?? 'no reason given').replace(/[^\w .:-]/g, '');
  const isId = typeof transaction === 'string' && /^\w{64,90}$/.test(transaction);
  return { kind: 'no', reason: plain.slice(0, 200), transaction: isId ? transaction : undefined };
}

/** The official client throws at every status but 2xx. A body that is not x402's reaches us only inside its message. */
function interpretError(network: string, error: unknown): Reply<never> {
  const fields: Record<string, unknown> = error instanceof Error ? { ...error } : {};
  const status = Number(fields.statusCode ?? /failed \((\d{3})\)/.exec(messageOf(error))?.[1]);
  const reason = fields.invalidReason ?? fields.errorReason ?? /"errorType":"(\w+)"/.exec(messageOf(error))?.[1];
  const name = `The payment facilitator of ${nameNetwork(network)}`;
  // Coinbase's screening of an address answers 403, as a refused key does.
  if ([401, 402, 403].includes(status) && !/kyt/.test(String(reason))) {
    const message = `${name} refuses this server (HTTP ${status}): the operator must check its URL and token or key, and its quota.`;
    return { kind: 'down', message, isPassing: false };
  }
  const isPassing = status === 429 || status >= 500;
  if (fields.transaction || (reason && !isPassing)) return toNo(reason, fields.transaction);
  const words = status ? `HTTP ${status}` : summarizeError(error);
  return { kind: 'down', message: `${name} did not answer (${words}). Try again shortly.`, isPassing };
}

export function createFacilitatorClient(
  settings: FacilitatorSettings,
  network: string,
  clock: Clock,
): FacilitatorClient {
  const tokenFor = createTokenSource(settings);
  const base = settings.url.replace(/\/+$/, '');

  async function headersFor(method: 'GET' | 'POST', path: string): Promise<Record<string, string>> {
    const token = await tokenFor(method, new URL(`${base}/${path}`));
    return token ? { authorization: `Bearer ${token}` } : {};
  }

  const client = new HTTPFacilitatorClient({
    url: base,
    timeoutMs: TIMEOUT_MS,
    createAuthHeaders: async () => ({
      verify: await headersFor('POST', 'verify'),
      settle: await headersFor('POST', 'settle'),
      supported: await headersFor('GET', 'supported'),
    }),
  });

  async function ask<Result>(request: () => Promise<Reply<Result>>, pauses = BACKOFF_MS): Promise<Reply<Result>> {
    const reply = await request().catch((error) => interpretError(network, error));
    const [pauseMs, ...later] = pauses;
    if (reply.kind !== 'down' || !reply.isPassing || pauseMs === undefined) return reply;
    await clock.sleep(pauseMs);
    return ask(request, later);
  }

  async function readSupport(): Promise<Reply<Support>> {
    const { kinds, signers } = await client.getSupported();
    const kind = kinds.find(
      (entry) => entry.x402Version === 2 && entry.scheme === 'exact' && entry.network === network,
    );
    const named = [kind?.extra?.feePayer, ...(signers[network] ?? []), ...(signers['solana:*'] ?? [])];
    return { kind: 'yes', result: { isServed: !!kind, feePayers: named.filter((text) => typeof text === 'string') } };
  }

  async function verify(payload: PaymentPayload): Promise<Reply<null>> {
    const { isValid, invalidReason } = await client.verify(payload, payload.accepted);
    return isValid ? { kind: 'yes', result: null } : toNo(invalidReason);
  }

  async function settle(payload: PaymentPayload): Promise<Reply<string>> {
    const { success, transaction, errorReason } = await client.settle(payload, payload.accepted);
    return success && /^\w{64,90}$/.test(transaction)
      ? { kind: 'yes', result: transaction }
      : toNo(errorReason, transaction);
  }

  return {
    readSupport: () => ask(readSupport),
    verify: (payload) => ask(() => verify(payload)),
    // A settlement that failed may have been broadcast, so the caller looks at the chain before it is asked for again.
    settle: (payload) => ask(() => settle(payload), []),
  };
}
