import { findAccountIdByWallet } from '../accounts/accounts.ts';
import { getAgent } from '../accounts/agents.ts';
import { addUsage, type UsageEntry } from '../commerce/usage.ts';
import type { Statement } from '../protocol/money.ts';
import type { Database } from '../store/database.ts';
import { tokenUsageEntries } from './brain-host.ts';
import type { SessionRecord } from './records.ts';

/** Counts an ended session for its hirer, and for whoever its agent is paid to. */
export async function countSession(
  db: Database,
  record: SessionRecord,
  statement: Statement,
  endedAt: Date,
): Promise<void> {
  const { currency, charged, testMoney } = statement;
  const tokens = record.result?.usage;
  if (!currency && !tokens) return;
  const hirerId = record.accountId ?? (record.payer ? await findAccountIdByWallet(db, record.payer) : undefined);
  const agent = await getAgent(db, record.agentId);
  const entries: UsageEntry[] = [];
  if (currency) {
    const payee = agent.payeeId === agent.id ? agent : await getAgent(db, agent.payeeId);
    const money = { unit: currency.symbol, amount: charged, testMoney };
    entries.push({ accountId: payee.accountId, metric: 'earnings', ...money });
    if (hirerId) entries.push({ accountId: hirerId, metric: 'spend', ...money });
  }
  for (const accountId of new Set([hirerId ?? agent.accountId, agent.accountId])) {
    entries.push(...tokenUsageEntries(accountId, tokens));
  }
  await addUsage(db, endedAt, entries);
}
