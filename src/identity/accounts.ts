import { newId } from '../protocol/id.ts';
import type { Database } from '../store/database.ts';

/** The id of the operator's account, which the first start makes. */
export async function ensureOwner(db: Database): Promise<string> {
  await db
    .insertInto('accounts')
    .values({ id: newId('acc'), role: 'owner' })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  const owner = await db.selectFrom('accounts').select('id').where('role', '=', 'owner').executeTakeFirstOrThrow();
  return owner.id;
}
