import type { Context } from 'hono';
import { getAccount } from '../../accounts/accounts.ts';
import type { Credential } from '../../accounts/credentials.ts';
import { findBan, type Party, requireNotBanned } from '../../moderation/bans.ts';
import { saveOrigin } from '../../moderation/origins.ts';
import type { Services } from './services.ts';

/** What a banned party may still do: find and read its receipts, and take its money out. */
const WAYS_OUT = [
  /^GET \/(healthz|\.well-known\/jwks\.json|api\/(me|server|usage))$/,
  /^GET \/api\/sessions(\/[^/]+(\/(receipt|bundle|events|events\/\d+\/proof))?)?$/,
  /^GET \/api\/agents(\/[^/]+)?$/,
  /^\w+ \/api(\/agents\/[^/]+)?\/wallet(\/[^/]+)?$/,
  // Sign-in checks for itself, once it knows who is signing in.
  /^(GET \/sign-in|POST \/api\/(sign-in\/(challenge|wallet)|sign-out))$/,
];

/** The client's address as a ban names it. */
export function addressOf(c: Context, { limits }: Pick<Services, 'limits'>): string {
  return limits.addressOf(c).replace(/^address /, '');
}

/** A session's own tokens are not checked: they open nothing but that session, which a ban on its hirer ends. */
export async function refuseBannedCaller(c: Context, services: Services, credential?: Credential): Promise<void> {
  if (credential?.sessionId && !credential.roomId) return;
  if (WAYS_OUT.some((way) => way.test(`${c.req.method} ${c.req.path}`))) return;
  const { db, rooms } = services;
  // A member's token spends the money of the room's owner.
  const room = credential?.roomId ? await rooms.find(credential.roomId) : undefined;
  const account = room ? await getAccount(db, room.accountId) : credential?.account;
  await requireNotBanned(db, { account, address: addressOf(c, services) });
}

/** After a hire. A ban that came while the session started could not find it, so it is looked for once more. */
export async function noteHirer({ db, sessions }: Services, sessionId: string, hirer: Party): Promise<void> {
  if (hirer.account?.role === 'owner') return;
  if (hirer.address) await saveOrigin(db, sessionId, hirer.address);
  if (await findBan(db, hirer)) await sessions.end(sessionId, { cause: 'operator' });
}
