import { expect, test, vi } from 'vitest';
import { createOfferLister } from './offers.ts';

test('agents on the same terms share one look at the chain, but only while it is under way', async () => {
  const canReceive = vi.fn(async () => true);
  const status = async () => ({ obstacle: null });
  const tokens = [{ symbol: 'USDC', asset: 'usdc', decimals: 6 }];
  const offersOf = createOfferLister({
    chains: [{ family: 'evm', tokens, parseAddress: (text) => text, canReceive, status }],
  });
  const ask = (agentId, usd) => offersOf({ agentId, payeeId: 'default', price: { usd }, payTo: { evm: 'house' } });
  const answers = await Promise.all([ask('one', '1'), ask('two', '1'), ask('three', '2')]);
  expect(answers.map(([offer]) => offer.amount)).toEqual(['1000000', '1000000', '2000000']);
  expect(canReceive).toHaveBeenCalledTimes(2);
  canReceive.mockResolvedValue(false);
  expect(await ask('one', '1')).toEqual([]);
});
