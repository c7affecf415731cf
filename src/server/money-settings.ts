import { z } from 'zod';
import type { ChainSettings } from '../commerce/index.ts';
import type { PayTo, Price } from '../protocol/money.ts';
import { Decimal, integer } from './setting-types.ts';

export const MoneySettings = z.object({
  price: Decimal.default('0.02'),
  minuteMs: integer(100, 60_000).default(60_000),
});
export type MoneySettings = z.output<typeof MoneySettings>;

export interface MoneyPlan {
  chains: ChainSettings;
  /** The default agent's. */
  price: Price;
  payTo: PayTo;
  isReal: boolean;
}

export function planMoney(settings: MoneySettings): MoneyPlan {
  const chains: ChainSettings = { kind: Number(settings.price) === 0 ? 'none' : 'local' };
  return { chains, price: { usd: settings.price }, payTo: {}, isReal: false };
}
