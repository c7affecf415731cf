import { AgentComputerError } from '../base/errors.ts';
import { newId } from '../base/id.ts';
import type { Account } from '../protocol/account.ts';
import { type Database, isUniqueViolation } from '../store/database.ts';

const MAX_WALLETS = 20;

function selectAccounts(db: Database) {
  return db.selectFrom('accounts').select(({ selectFrom }) => [
    'id',
    'role',
    'approved',
    selectFrom('accountWallets')
      .select(({ fn }) => fn.agg<string[] | null>('array_agg', ['address']).as('addresses'))
      .whereRef('accountId', '=', 'accounts.id')
      .as('wallets'),
  ]);
}

const toAccount = (row: Omit<Account, 'wallets'> & { wallets: string[] | null }): Account => ({
  ...row,
  wallets: row.wallets ?? [],
});

/** Returns the id of the operator's account, which the first start creates. */
export async function ensureOwner(db: Database): Promise<string> {
  await db
    .insertInto('accounts')
    .values({ id: newId('acc'), role: 'owner', approved: true })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const owner = await db.selectFrom('accounts').select('id').where('role', '=', 'owner').executeTakeFirstOrThrow();
  return owner.id;
}

export async function getAccount(db: Database, id: string): Promise<Account> {
  const row = await selectAccounts(db).where('id', '=', id).executeTakeFirst();
  if (row) return toAccount(row);
  throw new AgentComputerError('not_found', 'There is no such account.');
}

export async function listAccounts(db: Database, limit: number, after = ''): Promise<Account[]> {
  return (await selectAccounts(db).where('id', '>', after).orderBy('id').limit(limit).execute()).map(toAccount);
}

export async function findAccountIdByWallet(db: Database, address: string): Promise<string | undefined> {
  const row = await db
    .selectFrom('accountWallets')
    .select('accountId')
    .where('address', '=', address)
    .executeTakeFirst();
  return row?.accountId;
}

export function openAccount(
  db: Database,
  { address, approved }: { address?: string; approved: boolean },
): Promise<string> {
  return db.transaction().execute(async (transaction) => {
    const id = newId('acc');
    await transaction.insertInto('accounts').values({ id, role: 'member', approved }).execute();
    if (address) await linkWallet(transaction, id, address);
    return id;
  });
}

export async function linkWallet(db: Database, accountId: string, address: string): Promise<void> {
  const { wallets } = await getAccount(db, accountId);
  if (wallets.includes(address)) return;
  if (wallets.length >= MAX_WALLETS)
    throw new AgentComputerError('conflict', `An account has at most ${MAX_WALLETS} wallets.`);
  try {
    await db.insertInto('accountWallets').values({ accountId, address }).execute();
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    throw new AgentComputerError('conflict', 'That wallet already signs in to another account.');
  }
}

export async function unlinkWallet(db: Database, accountId: string, address: string): Promise<void> {
  await db
    .deleteFrom('accountWallets')
    .where((row) => row.and({ accountId, address }))
    .execute();
}

/** The owner is always approved. */
export async function setApproved(db: Database, id: string, approved: boolean): Promise<void> {
  await db.updateTable('accounts').set({ approved }).where('id', '=', id).where('role', '=', 'member').execute();
}

export function requireApproved(account: Account | null | undefined, what: string): void {
  if (account?.approved) return;
  throw new AgentComputerError('forbidden', `${what} is for accounts that the operator has approved. Ask them to.`);
}
