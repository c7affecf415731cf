import { nameNetwork } from '../protocol/tokens.ts';
import { callRoute } from '../sdk/call-route.ts';
import { invalidSetting } from '../server/config/setting.ts';
import { connect } from './connect.ts';
import { EXIT } from './exit-codes.ts';
import type { Invocation } from './invocation.ts';
import { createStopSignal, formatTable } from './terminal.ts';

export async function doctorPayments(invocation: Invocation): Promise<number> {
  if (invocation.switches.fix || invocation.typedSettings.includes('model')) {
    throw invalidSetting('--payments checks only payments. Run it without --fix and --model.');
  }
  const signal = createStopSignal();
  // A server makes the payment, because only one process may hand out the operator key's nonces.
  const { computer, close } = await connect(invocation, signal);
  const { trials } = await callRoute(computer, 'POST /api/ledger/trial', { signal }).finally(close);
  const tables = trials.map(
    ({ network, steps }) =>
      `${nameNetwork(network)}\n${formatTable(steps.map(({ state, name, note }) => [state, name, note]))}`,
  );
  invocation.answer({ trials }, tables.join('\n\n'));
  return trials.some(({ steps }) => steps.some(({ state }) => state === 'failed')) ? EXIT.failed : EXIT.ok;
}
