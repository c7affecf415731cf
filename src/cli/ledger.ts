import { callRoute } from '../sdk/call-route.ts';
import { AgentComputer } from '../sdk/index.ts';
import { findServer } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';

export async function check(invocation: Invocation): Promise<number> {
  const server = await findServer(invocation);
  const report = server
    ? await callRoute(new AgentComputer(server), 'GET /api/ledger/check')
    : await (await import('../ops/ledger-command.ts')).checkLedgerOffline(invocation.readSettings());
  const { ok, payments, earlierTestPayments, minutes, unresolved, problems } = report;
  const verdict = ok ? 'The books agree with the chain' : 'The books could not be reconciled with the chain';
  const lines = [...problems, ...unresolved.map((id) => `Not resolved yet: ${id}`)];
  if (earlierTestPayments > 0)
    lines.push(`Test payments on chains no longer in use, not looked up: ${earlierTestPayments}.`);
  lines.push(`${verdict}. Settled payments: ${payments}. Minutes billed: ${minutes}.`);
  invocation.answer(report, lines.join('\n'));
  return ok ? EXIT.ok : EXIT.failed;
}
