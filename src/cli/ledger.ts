import { LedgerQuery } from '../protocol/money.ts';
import { callRoute } from '../sdk/call-route.ts';
import { AgentComputer } from '../sdk/index.ts';
import { findServer } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import { badFlags, readNumber } from './flag-values.ts';
import type { Invocation } from './invocation.ts';
import { say } from './terminal.ts';

const SLOW_MS = 10_000;

export async function check(invocation: Invocation): Promise<number> {
  const given = LedgerQuery.safeParse({ days: readNumber(invocation, 'days'), rate: invocation.options.rate });
  if (!given.success) throw badFlags('--days must be from 1 to 3660, and --rate from 0.1 to 1000.');
  const query = given.data;
  const server = await findServer(invocation);
  const slow = `Still asking the nodes, at ${query.rate} calls a second. A higher --rate or fewer --days is quicker.`;
  setTimeout(() => say(slow), SLOW_MS).unref();
  const report = server
    ? await callRoute(new AgentComputer(server), 'GET /api/ledger/check', { query, attempts: 1 })
    : await (await import('../ops/ledger-command.ts')).checkLedgerOffline(invocation.readSettings(), query);
  const { ok, payments, earlierTestPayments, minutes, unresolved, problems, searchedDays } = report;
  const verdict = ok ? 'The books agree with the chain' : 'The books could not be reconciled with the chain';
  const lines = [...problems, ...unresolved.map((id) => `Not resolved yet: ${id}`)];
  if (earlierTestPayments > 0)
    lines.push(`Test payments on chains no longer in use, not looked up: ${earlierTestPayments}.`);
  lines.push(`${verdict}. Settled payments: ${payments}. Minutes billed: ${minutes}.`);
  lines.push(`Days searched for transfers that the ledger lacks: ${searchedDays}.`);
  invocation.answer(report, lines.join('\n'));
  return ok ? EXIT.ok : EXIT.failed;
}
