import { randomBytes } from 'node:crypto';
import { requireApproved } from '../../accounts/accounts.ts';
import { AgentComputerError } from '../../base/errors.ts';
import type { Sealer } from '../../guard/sealer.ts';
import type { Account } from '../../protocol/account.ts';
import type { Database } from '../../store/database.ts';

// A code proves that an account reads an address's mail. It is the one message that a stranger can be sent.

export const CODE_MS = 86_400_000;
const MAX_PER_ACCOUNT = 10;
const MAX_PER_MAILBOX = 3;

/** At 64 bits, a day of guessing at any request rate finds nothing. */
export function newCode(): string {
  return randomBytes(8)
    .toString('hex')
    .replace(/(.{4})(?!$)/g, '$1-');
}

export function digestCode(sealer: Sealer, channelId: string, code: string): string {
  return sealer.digest(`code:${channelId}`, code.toLowerCase().replace(/[\s-]/g, ''));
}

/** Providers deliver many spellings to one mailbox, so tags, dots and letter case do not make another. */
function mailboxOf(address: string): string {
  const [name = '', domain] = address.toLowerCase().split('@');
  return `${name.replace(/\+.*|\./g, '')}@${domain}`;
}

/** Counts one more code, or throws. Anyone may open an account where sign-up is open, so it must be an approved one. */
export async function countCode(
  transaction: Database,
  sealer: Sealer,
  account: Account,
  address: string,
): Promise<void> {
  requireApproved(account, 'E-mail');
  const sent = { accountId: account.id, mailboxDigest: sealer.digest('mailbox', mailboxOf(address)) };
  const limits = [
    ['accountId', MAX_PER_ACCOUNT, 'An account may ask for'],
    ['mailboxDigest', MAX_PER_MAILBOX, 'An address is sent'],
  ] as const;
  for (const [column, most, who] of limits) {
    const earlier = transaction.selectFrom('codesSent').select('sentAt').where(column, '=', sent[column]);
    const [oldest, ...others] = await earlier.orderBy('sentAt').execute();
    if (!oldest || others.length + 1 < most) continue;
    const retryAfterS = Math.max(1, Math.ceil((oldest.sentAt.getTime() + CODE_MS - Date.now()) / 1000));
    throw new AgentComputerError('rate_limited', `${who} at most ${most} codes a day.`, { retryAfterS });
  }
  await transaction
    .insertInto('codesSent')
    .values({ ...sent, sentAt: new Date() })
    .execute();
}
