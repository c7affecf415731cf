import type { Selectable } from 'kysely';
import { AgentComputerError, invalidField } from '../../base/errors.ts';
import { newId } from '../../base/id.ts';
import type { Sealer } from '../../guard/sealer.ts';
import type { Account } from '../../protocol/account.ts';
import type { Channel, ChannelRequest } from '../../protocol/channel.ts';
import type { Webhook } from '../../protocol/webhook.ts';
import type { Database, Tables } from '../../store/database.ts';
import { lockName } from '../../store/locks.ts';
import type { Dependencies } from '../dependencies.ts';
import { CODE_MS, countCode, digestCode, newCode } from './codes.ts';
import { wordCode } from './mail-text.ts';
import { selectDeliveries } from './queue.ts';
import { newWebhookSecret } from './webhooks.ts';

type Deps = Pick<Dependencies, 'db' | 'egress' | 'issuer' | 'sealer' | 'sendMail'>;
type Row = Selectable<Tables['channels']>;
type Target = Webhook | { email: string };

const MAX_CHANNELS = 10;
const DELIVERIES_KEPT_MS = 30 * 86_400_000;

export const NO_MAIL = 'This server sends no e-mail: its operator has not set AGENT_COMPUTER_SMTP_URL.';

export function openTarget(sealer: Sealer, channelId: string, sealed: string): Target {
  return JSON.parse(sealer.open(`channel:${channelId}`, sealed));
}

/** One account's webhooks and e-mail addresses. */
export class Channels {
  readonly #deps: Deps;
  readonly #account: Account;

  constructor(deps: Deps, account: Account) {
    this.#deps = deps;
    this.#account = account;
  }

  async list(): Promise<Channel[]> {
    return Promise.all((await this.#own().orderBy('createdAt').execute()).map((row) => this.#describe(row)));
  }

  async add(request: ChannelRequest): Promise<Channel & { secret?: string }> {
    const { url, email = '', secret = newWebhookSecret() } = request;
    if (!url) return this.#addAddress(email, request);
    await this.#deps.egress.check(url);
    return { ...(await this.#describe(await this.#insert({ url, secret }, request))), secret };
  }

  async confirm(id: string, code: string): Promise<Channel> {
    const { db, sealer } = this.#deps;
    const row = await this.#own().where('id', '=', id).executeTakeFirst();
    if (!row) throw noSuchChannel();
    if (row.codeDigest !== null && row.codeDigest !== digestCode(sealer, id, code))
      throw invalidField('code', 'is not the one that this address was sent.');
    await db.updateTable('channels').set({ codeDigest: null }).where('id', '=', id).execute();
    return this.#describe({ ...row, codeDigest: null });
  }

  async remove(id: string): Promise<void> {
    const removal = this.#deps.db.deleteFrom('channels').where((row) => row.and({ id, accountId: this.#account.id }));
    if ((await removal.executeTakeFirst()).numDeletedRows === 0n) throw noSuchChannel();
  }

  async #addAddress(email: string, request: ChannelRequest): Promise<Channel> {
    const { sendMail, issuer } = this.#deps;
    if (!sendMail) throw invalidField('email', NO_MAIL);
    const code = newCode();
    const row = await this.#insert({ email }, request, code);
    const { problem } = await sendMail({ to: email, ...wordCode(code, issuer) });
    if (!problem) return this.#describe(row);
    await this.remove(row.id);
    throw new AgentComputerError('mail_failed', `The code was not sent. ${problem}`);
  }

  #insert(target: Target, { events, failuresOnly }: ChannelRequest, code?: string): Promise<Row> {
    const { db, sealer } = this.#deps;
    const id = newId('chn');
    return db.transaction().execute(async (transaction) => {
      // One lock for all accounts, because the codes to one mailbox are counted across them.
      await lockName(transaction, 'channels');
      const existing = await this.#own(transaction).execute();
      if (existing.length >= MAX_CHANNELS)
        throw conflict(`An account has at most ${MAX_CHANNELS} webhooks and addresses: remove one first.`);
      const same = existing.find((row) => placeOf(openTarget(sealer, row.id, row.sealedTarget)) === placeOf(target));
      if (same) throw conflict(`That one is already set, as ${same.id}. To change it, remove it first.`);
      if ('email' in target) await countCode(transaction, sealer, this.#account, target.email);
      const row = {
        id,
        accountId: this.#account.id,
        kind: 'url' in target ? 'webhook' : 'email',
        sealedTarget: sealer.seal(`channel:${id}`, JSON.stringify(target)),
        events: events ? JSON.stringify([...new Set(events)]) : null,
        failuresOnly: failuresOnly ?? 'email' in target,
        codeDigest: code ? digestCode(sealer, id, code) : null,
        createdAt: new Date(),
      } as const;
      return transaction.insertInto('channels').values(row).returningAll().executeTakeFirstOrThrow();
    });
  }

  async #describe({ id, kind, sealedTarget, events, failuresOnly, codeDigest, createdAt }: Row): Promise<Channel> {
    const target = openTarget(this.#deps.sealer, id, sealedTarget);
    const newest = selectDeliveries(this.#deps.db).where('channelId', '=', id).orderBy('createdAt', 'desc').limit(1);
    return {
      id,
      kind,
      target: 'url' in target ? new URL(target.url).origin : target.email,
      events,
      failuresOnly,
      confirmed: codeDigest === null,
      lastDelivery: (await newest.executeTakeFirst()) ?? null,
      createdAt: createdAt.toISOString(),
    };
  }

  #own(db = this.#deps.db) {
    return db.selectFrom('channels').selectAll().where('accountId', '=', this.#account.id);
  }
}

/** Removes the addresses that were not confirmed in time, and old deliveries. */
export async function sweepChannels(db: Database): Promise<void> {
  const ago = (ms: number): Date => new Date(Date.now() - ms);
  await db.deleteFrom('channels').where('codeDigest', 'is not', null).where('createdAt', '<', ago(CODE_MS)).execute();
  await db.deleteFrom('codesSent').where('sentAt', '<', ago(CODE_MS)).execute();
  const ofChannels = db.deleteFrom('deliveries').where('channelId', 'is not', null);
  await ofChannels.where('createdAt', '<', ago(DELIVERIES_KEPT_MS)).execute();
}

const placeOf = (target: Target): string => ('url' in target ? target.url : target.email.toLowerCase());
const conflict = (message: string): AgentComputerError => new AgentComputerError('conflict', message);

function noSuchChannel(): AgentComputerError {
  const message = 'You have no such webhook or address. An address must be confirmed within a day.';
  return new AgentComputerError('not_found', message);
}
