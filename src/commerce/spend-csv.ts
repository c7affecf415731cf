import { toDecimal } from '../base/amounts.ts';
import type { CommerceContext } from './context.ts';

const PAGE = 1000;
const COLUMNS = 'time,type,state,session,agent,network,asset,amount,usd,payer,pay_to,transaction,test_money';

/** Quotes a cell, and keeps a spreadsheet from reading it as a formula or, for an 0x address, as a number. */
export function csvCell(text: string): string {
  const inert = /^(\s*[=+\-@＝＋－＠]|[\t\r\n]|0x)/i.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** Yields an owner's withdrawals and payments, from their wallet or over x402, as RFC 4180 lines, oldest first. */
export async function* spendCsv(context: CommerceContext, ownerId: string): AsyncGenerator<string> {
  yield `\uFEFF${COLUMNS}\r\n`;
  const query = context.db
    .selectFrom('payments')
    .leftJoin('bills', 'bills.sessionId', 'payments.sessionId')
    .leftJoin('agents', 'agents.id', 'bills.agentId')
    .selectAll('payments')
    .select(['bills.offer', 'bills.agentId', 'agents.name'])
    .where('payments.spenderId', '=', ownerId)
    .where('payments.state', 'in', ['settled', 'pending'])
    .orderBy('payments.createdAt')
    .orderBy('payments.id')
    .limit(PAGE);
  const tokens = context.chains.flatMap((chain) => chain.tokens);

  for (let page = await query.execute(); page.length > 0; ) {
    for (const row of page) {
      const token = row.offer ?? tokens.find(({ asset }) => asset === row.asset);
      const cells = [
        row.createdAt.toISOString(),
        row.sessionId ? 'payment' : 'withdrawal',
        row.state,
        row.sessionId ?? '',
        row.name ?? row.agentId ?? '',
        row.network,
        token?.symbol ?? row.asset,
        token ? toDecimal(row.amount, token.decimals) : row.amount,
        row.sessionId ? toDecimal(row.usd) : '',
        row.payer,
        row.payTo,
        row.transaction ?? '',
        String(row.testMoney),
      ];
      yield `${cells.map(csvCell).join(',')}\r\n`;
    }
    const last = page[PAGE - 1];
    if (!last) return;
    page = await query
      .where(({ eb, refTuple, tuple }) =>
        eb(refTuple('payments.createdAt', 'payments.id'), '>', tuple(last.createdAt, last.id)),
      )
      .execute();
  }
}
