import type { VNode } from 'preact';
import type { Earning } from '../../protocol/money.ts';
import { nameNetwork } from '../../protocol/tokens.ts';
import { formatAmount } from '../../sdk/index.ts';
import { call } from '../api.ts';
import { counted } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Item, ListCard } from '../ui/layout.tsx';
import { useVisitor } from '../visitor.ts';

export function EarningsCard({ agentId }: { agentId: string }): VNode {
  const { testMoney } = useVisitor().server;
  const loaded = useLoaded(async () => (await call('GET /api/agents/:id/earnings', { id: agentId })).earnings);
  function row(earning: Earning): VNode {
    const { network, asset, payTo, walletOf, sessions, minutes, earned, received } = earning;
    const sum = (amount: string): string => formatAmount(amount, earning, testMoney);
    const place = walletOf === agentId ? 'its wallet, ' : walletOf ? 'another wallet on this server, ' : '';
    const credit = received !== earned && `${sum(received)} was received, the difference being hirers' credit`;
    return (
      <Item
        key={`${network} ${asset} ${payTo}`}
        name={sum(earned)}
        details={[`${counted(minutes, 'minute')} in ${counted(sessions, 'session')}`, credit]}
        text={`Paid on ${nameNetwork(network)} to ${place}${payTo}`}
      />
    );
  }
  return <ListCard title="Earnings" hint="Only you see this." loaded={loaded} row={row} empty="No paid minutes yet." />;
}
