import { agentIdOf, isOperator } from '../../accounts/caller.ts';
import { type Minted, parentOf } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { MIN_PAYMENT_ID_CHARS } from '../../commerce/extensions.ts';
import { readPaymentIdentifier } from '../../commerce/payment-header.ts';
import type { SESSION_ROUTES } from '../../protocol/api/sessions.ts';
import type { HiredSession } from '../../protocol/session.ts';
import { controlLink } from '../../sessions/control-links.ts';
import { startHire, type VerifiedHire, verifyHire } from '../../sessions/hire.ts';
import type { Hirer } from '../../sessions/plan-hire.ts';
import type { SessionRecord } from '../../sessions/records.ts';
import { errorResponse } from '../http/error-response.ts';
import type { Call } from '../http/handlers.ts';
import { requireUnguessable } from '../http/idempotency-store.ts';
import type { KeyedRequest } from '../http/keyed-answer.ts';
import type { Services } from '../http/services.ts';

type HireCall = Call<string, (typeof SESSION_ROUTES)['POST /api/sessions']>;

/** The HTTP side of a hire, whose steps are in `sessions/hire.ts`. */
export async function answerHire(services: Services, call: HireCall): Promise<Response> {
  const { c, body, caller, arrival } = call;
  const { idempotency, rateLimits, logger } = services;
  const { address, isSecondChoice, allowsQueue } = arrival;
  if (!isOperator(caller) && !isSecondChoice) await rateLimits.countHire({ kind: 'address', id: address });
  const unscopedKey = await readPayersKey(services, call);
  const hirer: Hirer = {
    account: caller.account ?? null,
    // A member's token names an agent too, but hires as nobody.
    agentId: caller.kind === 'agent' ? caller.agentId : null,
    parent: caller.account && parentOf(caller.credential),
    paymentHeader: c.req.header('payment-signature'),
    address,
  };
  const isRetry = unscopedKey && (await idempotency.wasSent(unscopedKey));
  const hire = await verifyHire(services, body, hirer, { isRetry, allowsQueue });
  const { payer, payment } = hire.verified;
  const scope = `payer:${payer}`;
  if (payment?.used) {
    // A settled payment is public on chain, so it proves nothing without the key that it came with.
    const earlier = unscopedKey && (await idempotency.replay(scope, unscopedKey, payment.id));
    if (earlier) return earlier;
    const message =
      'This payment was already used. Sign a new one, or retry with its own Idempotency-Key or payment identifier.';
    throw new AgentComputerError('payment_used', message);
  }
  if (!unscopedKey) return start(services, hire);
  const startOrRefuse = (): Promise<Response> =>
    start(services, hire).catch((error) => errorResponse(error, logger, c.req.raw));
  return idempotency.once(scope, unscopedKey, startOrRefuse, { paymentId: payment?.id });
}

/** Returns the key with which a payer can repeat this hire: the Idempotency-Key, or else x402's payment identifier. */
async function readPayersKey(
  { idempotency }: Services,
  { c, body, caller, unscopedKey }: HireCall,
): Promise<KeyedRequest | undefined> {
  if (unscopedKey) requireUnguessable(unscopedKey.key);
  if (c.req.header('idempotency-key') !== undefined) return unscopedKey;
  const identifier = await readPaymentIdentifier(c.req.header('payment-signature'));
  if (!identifier) return undefined;
  requireUnguessable(identifier.id, 'payment-identifier', MIN_PAYMENT_ID_CHARS);
  const request = JSON.stringify([caller.account?.id, agentIdOf(caller), identifier.terms, body]);
  return idempotency.parseKey(identifier.id, c.req.path, request);
}

async function start(services: Services, hire: VerifiedHire): Promise<Response> {
  const { session, settlement, ticket, ...tokens } = await startHire(services, hire);
  const { id, status } = session.record;
  const hired = await describeHired(services, session.record, tokens, controlLink(services.url, id, ticket.secret));
  const headers = { ...(settlement && { 'Payment-Response': settlement }), Location: `/api/sessions/${id}` };
  return Response.json(hired, { status: status === 'live' ? 201 : 202, headers });
}

export async function describeHired(
  { sessions, url }: Services,
  record: SessionRecord,
  { token, watchToken }: Record<'token' | 'watchToken', Minted>,
  controlUrl: string,
): Promise<HiredSession> {
  return {
    ...(await sessions.summarizeOne(record)),
    token: token.secret,
    watchToken: watchToken.secret,
    streamUrl: `${url}/api/sessions/${record.id}/stream?token=${watchToken.secret}`,
    watchUrl: `${url}/live/${record.id}?token=${watchToken.secret}`,
    controlUrl,
  };
}
