import { issueControlLink } from '../control-links.ts';
import type { Dependencies } from '../dependencies.ts';
import { NO_MAIL, openTarget } from './channels.ts';
import { wordNotice } from './mail-text.ts';
import type { Sent } from './mailer.ts';
import type { Notice } from './notice.ts';
import { openWebhook, postWebhook } from './webhooks.ts';

type Deps = Pick<
  Dependencies,
  'clock' | 'credentials' | 'db' | 'egress' | 'issuer' | 'logger' | 'minuteMs' | 'sealer' | 'sendMail'
>;

const ATTEMPTS = 8;
/** An attempt whose process died is made again after this long. */
const ATTEMPT_MS = 30_000;
const BATCH = 50;

function readDue({ db, clock }: Deps, limit: number) {
  return db
    .selectFrom('deliveries')
    .leftJoin('sessions', 'sessions.id', 'deliveries.sessionId')
    .leftJoin('channels', 'channels.id', 'deliveries.channelId')
    .selectAll('deliveries')
    .select(['sealedWebhook', 'endedAt', 'sealedTarget'])
    .where('state', '=', 'pending')
    .where('dueAt', '<=', new Date(clock.now()))
    .orderBy('dueAt')
    .limit(limit)
    .execute();
}

type Row = Awaited<ReturnType<typeof readDue>>[number];

/** Starts the deliveries that are due. It does not wait for them, so a slow receiver holds up no other. */
export async function deliverNotices(deps: Deps, running: Set<Promise<void>>): Promise<void> {
  for (const row of await readDue(deps, Math.max(0, BATCH - running.size))) {
    const delivery = attempt(deps, row)
      .catch((err) => deps.logger.warn({ err, sessionId: row.sessionId }, 'could not record a delivery'))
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
    .set({ attempts, dueAt: new Date(clock.now() + ATTEMPT_MS) });
  if ((await begin.executeTakeFirst()).numUpdatedRows === 0n) return;
  const { problem, isFinal } = await send(deps, row);
  const state = problem === null ? 'delivered' : isFinal || attempts >= ATTEMPTS ? 'failed' : 'pending';
  const dueAt = new Date(clock.now() + (minuteMs / 12) * 4 ** row.attempts);
  await update.set({ state, problem, dueAt }).execute();
}

/** The link ends with the hire's token. Once that is revoked, the receiver is told but gets no way in. */
async function issueLinkForHelp(deps: Deps, sessionId: string) {
  const parent = await deps.credentials.findHireToken(sessionId);
  if (!parent) return undefined;
  const { controlUrl, expiresAt } = await issueControlLink(deps, sessionId, parent);
  return { controlUrl, expiresAt };
}

async function send(deps: Deps, row: Row): Promise<Sent> {
  const { sealer, egress, sendMail, issuer } = deps;
  const { id, sessionId, channelId, type, createdAt } = row;
  const isForHelp = type === 'session.needs_human';
  if (isForHelp && row.endedAt) return { problem: 'The session ended first.', isFinal: true };
  const target = channelId
    ? openTarget(sealer, channelId, row.sealedTarget ?? '')
    : openWebhook(sealer, sessionId ?? '', row.sealedWebhook ?? '');
  // Each attempt gets a new link, because links expire.
  const link = isForHelp && sessionId ? await issueLinkForHelp(deps, sessionId) : undefined;
  const data = { ...(sessionId && { sessionId }), ...row.data, ...link };
  if ('url' in target) return postWebhook(egress, target, id, JSON.stringify({ type, timestamp: createdAt, data }));
  if (!sendMail) return { problem: NO_MAIL };
  return sendMail({ to: target.email, ...wordNotice({ type, data } as Notice, issuer, link?.controlUrl) });
}
