import { z } from 'zod';
import { Amount } from './fields.ts';
import { AssetSymbol } from './money.ts';

const Day = z.iso.date().describe('In UTC');

export const UsageRow = z.object({
  day: Day,
  metric: z.enum(['spend', 'earnings', 'tokens', 'fees']),
  unit: z.enum([...AssetSymbol.options, 'input', 'output', 'ETH', 'SOL']),
  amount: Amount,
});
export type UsageRow = z.infer<typeof UsageRow>;

export const Usage = z.object({
  testMoney: z.boolean(),
  days: z.array(Day),
  rows: z.array(UsageRow).describe('Amounts of 0 are left out'),
});
export type Usage = z.infer<typeof Usage>;
