import { callRoute } from '../sdk/call-route.ts';
import { AgentComputer } from '../sdk/index.ts';
import { findServer } from './connect.ts';
import type { Invocation } from './program.ts';
import { print, printJson } from './terminal.ts';

export async function check(invocation: Invocation): Promise<number> {
  const server = await findServer(invocation);
  const report = server
    ? await callRoute(new AgentComputer(server), 'GET /api/ledger/check')
    : await (await import('../ops/ledger-command.ts')).checkLedgerOffline(invocation.settings);
  const { ok, payments, earlierTestPayments, minutes, unresolved, problems } = report;
  const verdict = ok ? 'The books agree with the chain' : 'The books could not be reconciled with the chain';
  const lines = [
    ...problems,
    ...unresolved.map((id) => `Not resolved yet: ${id}`),
    ...(earlierTestPayments > 0
      ? [`Test payments on chains no longer in use, not looked up: ${earlierTestPayments}.`]
      : []),
    `${verdict}. Settled payments: ${payments}. Minutes billed: ${minutes}.`,
  ];
  if (invocation.options.json) printJson(report);
  else print(lines.join('\n'));
  return ok ? 0 : 1;
}
