import fc from 'fast-check';
import { serializeTransaction } from 'viem';
import { expect, test } from 'vitest';
import { firstBid, priceOf } from './evm-fees.ts';
import { EMPTY_GAS, OVERDUE_MS, planRepair } from './evm-repair.ts';

const CALL = { to: `0x${'11'.repeat(20)}`, data: '0x01', gas: 130_000n };
const LIFETIME_MS = 120_000;

const wei = fc.bigInt({ min: 1n, max: 10n ** 8n });
const market = fc.record({ baseFee: wei, tip: wei });
const encode = (call, bid) => serializeTransaction({ chainId: 8453, nonce: 1, ...call, ...bid });

test('whatever the market does, each new bid replaces the last and stays under the ceiling', () => {
  const history = fc.array(market, { minLength: 1, maxLength: 30 });
  const property = fc.property(market, history, fc.bigInt({ min: 1n, max: 20n }), (first, later, headroom) => {
    const ceiling = priceOf(first) * headroom;
    let bid = firstBid(first, ceiling);
    const terms = { maxCost: ceiling * CALL.gas, expiresAt: LIFETIME_MS, isLanded: false };
    let stuck = { ...terms, versions: [encode(CALL, bid)], changedAt: 0 };
    let isCancelled = false;
    for (const [step, prices] of later.entries()) {
      const now = (step + 1) * OVERDUE_MS;
      const repair = planRepair(stuck, [], true, prices, now);
      if (repair.action === 'repeat') {
        expect(repair.raw).toBe(stuck.versions.at(-1));
        continue;
      }
      // With nothing waiting behind it, a transaction is given up only when it has expired.
      expect(repair.action).toBe(now >= LIFETIME_MS || isCancelled ? 'cancel' : 'raise');
      isCancelled = repair.action === 'cancel';
      const call = isCancelled ? { ...CALL, data: '0x', gas: EMPTY_GAS } : repair.call;
      expect(repair.bid.maxFeePerGas * call.gas).toBeLessThanOrEqual(terms.maxCost);
      expect(repair.bid.maxFeePerGas).toBeGreaterThanOrEqual(priceOf(prices));
      expect(repair.bid.maxFeePerGas).toBeGreaterThanOrEqual(repair.bid.maxPriorityFeePerGas);
      for (const part of ['maxFeePerGas', 'maxPriorityFeePerGas']) {
        expect(repair.bid[part] * 10n).toBeGreaterThanOrEqual(bid[part] * 11n);
      }
      bid = repair.bid;
      stuck = { ...stuck, versions: [...stuck.versions, encode(call, bid)], changedAt: now };
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('an outbid transaction makes way for one behind it that can land', () => {
  const property = fc.property(market, fc.bigInt({ min: 3n, max: 100n }), (first, spike) => {
    const prices = { baseFee: (first.baseFee + first.tip) * spike, tip: first.tip };
    const open = (at) => ({
      versions: [encode(CALL, firstBid(at, priceOf(at)))],
      ...{ maxCost: priceOf(at) * CALL.gas, expiresAt: LIFETIME_MS, changedAt: 0, isLanded: false },
    });
    expect(planRepair(open(first), [open(prices)], true, prices, OVERDUE_MS).action).toBe('cancel');
    expect(planRepair(open(first), [], true, prices, OVERDUE_MS).action).toBe('repeat');
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
