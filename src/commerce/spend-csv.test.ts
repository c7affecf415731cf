import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { newDatabase } from '../../test/support/databases.ts';
import { Sealer } from '../guard/sealer.ts';
import { openCommerce } from './index.ts';
import { csvCell } from './spend-csv.ts';

const unquote = (cell) => (cell.startsWith('"') ? cell.slice(1, -1).replaceAll('""', '"') : cell);

test('any text stays one cell, keeps its characters, and is no formula', () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@",;\t\r\n a1＝é') });
  const holds = (original) => {
    const cell = csvCell(original);
    expect(cell).toMatch(/^("([^"]|"")*"|[^",;\t\r\n]*)$/);
    expect([original, `'${original}`]).toContain(unquote(cell));
    expect(unquote(cell)).not.toMatch(/^\s*[=+\-@＝]/);
  };
  fc.assert(fc.property(text, holds), { seed: 1, numRuns: 500 });
});

test("an export has each of its owner's rows once, across pages, even from one moment", async () => {
  const db = await newDatabase();
  await sql`
    insert into payments (id, state, withdrawal_key, spender_id, network, asset, payer, pay_to, amount, usd,
      sealed_payload, search_from, expires_at, transaction, created_at)
    select n, 'settled', n, case when n > 2100 then 'other' else 'me' end, 'net', 'coin', 'a', 'b', 1, 0,
      '', '0', now(), 'tx' || n, '2030-01-01Z'
    from generate_series(1, 2105) n`.execute(db);
  const sealer = new Sealer(randomBytes(32));
  const { wallets } = await openCommerce({ db, sealer, dataDir: '', minuteMs: 60_000, chains: { kind: 'none' } });
  const lines = [];
  for await (const line of wallets.spendCsv('me')) lines.push(line);
  expect([lines.length, new Set(lines).size]).toEqual([2101, 2101]);
  expect(lines[0]).toMatch(/^\uFEFFtime,type,.*\r\n$/);
});
