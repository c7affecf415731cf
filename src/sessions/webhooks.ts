import type { Selectable } from 'kysely';
import { Webhook as Signer } from 'standardwebhooks';
import { hasCode, messageOf } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import type { Delivery, Webhook, WebhookType } from '../protocol/webhook.ts';
import type { Database, Tables } from '../store/database.ts';
import { issueControlLink } from './control-links.ts';
import type { Dependencies } from './dependencies.ts';
import type { SessionRecord } from './records.ts';

type Deps = Pick<Dependencies, 'clock' | 'credentials' | 'db' | 'egress' | 'issuer' | 'logger' | 'minuteMs' | 'sealer'>;

const ATTEMPTS = 8;
const TIMEOUT_MS = 15_000;
const BATCH = 50;
/** A session that asks for a person in a loop must not flood anyone. */
const MAX_REQUESTS_FOR_HELP = 100;

type Row = Selectable<Tables['deliveries']> & { sealedWebhook: string | null; endedAt: Date | null };

const purposeOf = (sessionId: string): string => `webhook:${sessionId}`;

/** The whole webhook is sealed, because its URL often holds a secret too. */
export function sealWebhook({ sealer }: Deps, sessionId: string, webhook: Webhook | undefined): string | null {
  return webhook ? sealer.seal(purposeOf(sessionId), JSON.stringify(webhook)) : null;
}

/** A delivery is stored first and sent by `deliverWebhooks`, so that a crash loses none. */
export async function queueWebhook(
  db: Database,
  record: SessionRecord,
  type: WebhookType,
  data: object,
): Promise<void> {
  if (!record.sealedWebhook) return;
  if (type === 'session.needs_human' && (await listDeliveries(db, record.id)).length >= MAX_REQUESTS_FOR_HELP) return;
  const now = new Date();
  await db
    .insertInto('deliveries')
    .values({ id: newId('msg'), sessionId: record.id, type, data: JSON.stringify(data), createdAt: now, dueAt: now })
    .execute();
}

export function listDeliveries(db: Database, sessionId: string): Promise<Delivery[]> {
  const deliveries = db.selectFrom('deliveries').select(['id', 'type', 'state', 'attempts', 'problem']);
  return deliveries.where('sessionId', '=', sessionId).orderBy('createdAt').execute();
}

/** Starts the deliveries that are due. It does not wait for them, so a slow receiver holds up no other. */
export async function deliverWebhooks(deps: Deps, running: Set<Promise<void>>): Promise<void> {
  const { db, clock, logger } = deps;
  const due = await db
    .selectFrom('deliveries')
    .innerJoin('sessions', 'sessions.id', 'deliveries.sessionId')
    .selectAll('deliveries')
    .select(['sealedWebhook', 'endedAt'])
    .where('state', '=', 'pending')
    .where('dueAt', '<=', new Date(clock.now()))
    .orderBy('dueAt')
    .limit(Math.max(0, BATCH - running.size))
    .execute();
  for (const row of due) {
    const delivery = attempt(deps, row)
      .catch((err) => logger.warn({ err, sessionId: row.sessionId }, 'could not record a webhook'))
      .finally(() => running.delete(delivery));
    running.add(delivery);
  }
}

async function attempt(deps: Deps, row: Row): Promise<void> {
  const { db, clock, minuteMs } = deps;
  const update = db.updateTable('deliveries').where('id', '=', row.id);
  const attempts = row.attempts + 1;
  const begin = update
    .where('attempts', '=', row.attempts)
    .set({ attempts, dueAt: new Date(clock.now() + 2 * TIMEOUT_MS) });
  if ((await begin.executeTakeFirst()).numUpdatedRows === 0n) return;
  const { problem, isFinal } = await send(deps, row);
  const state = problem === null ? 'delivered' : isFinal || attempts >= ATTEMPTS ? 'failed' : 'pending';
  const dueAt = new Date(clock.now() + (minuteMs / 12) * 4 ** row.attempts);
  await update.set({ state, problem, dueAt }).execute();
}

/** The link ends with the hire's token. Once that is revoked, the webhook's receiver is told but gets no way in. */
async function issueLinkForHelp(deps: Deps, sessionId: string): Promise<object | undefined> {
  const parent = await deps.credentials.findHireToken(sessionId);
  if (!parent) return undefined;
  const { controlUrl, expiresAt } = await issueControlLink(deps, sessionId, parent);
  return { controlUrl, expiresAt };
}

async function send(deps: Deps, row: Row): Promise<{ problem: string | null; isFinal?: boolean }> {
  const { id, sessionId, type, createdAt } = row;
  const isForHelp = type === 'session.needs_human';
  if (isForHelp && row.endedAt) return { problem: 'The session ended first.', isFinal: true };
  const { url, secret }: Webhook = JSON.parse(deps.sealer.open(purposeOf(sessionId), row.sealedWebhook ?? ''));
  // Each attempt gets a new link, because links expire.
  const link = isForHelp && (await issueLinkForHelp(deps, sessionId));
  const body = JSON.stringify({ type, timestamp: createdAt, data: { sessionId, ...row.data, ...link } });
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Signer(secret).sign(id, now, body),
  };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await deps.egress.fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal });
    await response.body?.cancel();
    return { problem: response.ok ? null : `It answered ${response.status}.`, isFinal: response.status === 410 };
  } catch (error) {
    if (hasCode(error, 'egress_denied')) return { problem: error.message, isFinal: true };
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    return { problem: `It did not answer: ${messageOf(cause)}` };
  }
}
