import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { newDatabase } from '../../../test/support/databases.ts';
import { Sealer } from '../../guard/sealer.ts';
import { openAccount } from '../accounts.ts';
import { Credentials } from '../credentials.ts';
import { newOauthSecret, OauthTokens } from './tokens.ts';

test('an access token expires, and a late second use of a refresh token ends the sign-in', async () => {
  const db = await newDatabase('pglite');
  const credentials = new Credentials(db);
  const tokens = new OauthTokens(db, new Sealer(randomBytes(32)), credentials);
  const key = await tokens.issueKey(await openAccount(db, { approved: true }), 'MCP');
  const [access, refresh] = [newOauthSecret('access'), newOauthSecret('refresh')];
  await tokens.save('access', access, { key, clientId: 'app' });
  await tokens.save('refresh', refresh, { key, clientId: 'app' });
  expect([await tokens.useUp(refresh), await tokens.useUp(refresh)]).toEqual([true, false]);
  expect(await tokens.find('refresh', refresh)).toBeUndefined();
  expect((await tokens.find('access', access)).key.secret).toBe(key.secret);

  vi.setSystemTime(Date.now() + 3_601_000);
  onTestFinished(() => vi.useRealTimers());
  expect(await tokens.find('access', access)).toBeUndefined();
  expect(await credentials.findCaller(key.secret)).toBeDefined();
  await tokens.find('refresh', refresh);
  expect(await credentials.findCaller(key.secret)).toBeUndefined();
});
