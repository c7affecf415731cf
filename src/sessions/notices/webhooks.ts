import { Webhook as Signer } from 'standardwebhooks';
import { hasCode, messageOf } from '../../base/errors.ts';
import type { GuardedFetch } from '../../guard/guarded-fetch.ts';
import type { Sealer } from '../../guard/sealer.ts';
import type { Webhook } from '../../protocol/webhook.ts';
import type { Sent } from './mailer.ts';

const TIMEOUT_MS = 15_000;

const purposeOf = (sessionId: string): string => `webhook:${sessionId}`;

/** The whole webhook is sealed, because its URL often holds a secret too. */
export function sealWebhook(sealer: Sealer, sessionId: string, webhook: Webhook | undefined): string | null {
  return webhook ? sealer.seal(purposeOf(sessionId), JSON.stringify(webhook)) : null;
}

export function openWebhook(sealer: Sealer, sessionId: string, sealed: string): Webhook {
  return JSON.parse(sealer.open(purposeOf(sessionId), sealed));
}

export async function postWebhook(
  egress: GuardedFetch,
  { url, secret }: Webhook,
  id: string,
  body: string,
): Promise<Sent> {
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Signer(secret).sign(id, now, body),
  };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await egress.fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    await response.body?.cancel();
    return { problem: response.ok ? null : `It answered ${response.status}.`, isFinal: response.status === 410 };
  } catch (error) {
    // A name that did not resolve may do so on the next try, unlike an address that is forbidden.
    if (hasCode(error, 'egress_denied')) return { problem: error.message, isFinal: !error.detail?.isUnresolved };
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    return { problem: `It did not answer: ${messageOf(cause)}` };
  }
}

export function newWebhookSecret(): string {
  return `whsec_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('base64')}`;
}
