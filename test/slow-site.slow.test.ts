import { expect, it } from 'vitest';
import { deferred } from '../src/base/waiting.ts';
import { noHttps, openSecureSite } from './support/https.ts';
import { claim, refusal, runtimeFor } from './support/pages.ts';

it.skipIf(noHttps)('keeps loading a page whose first byte comes after navigate has given up', async () => {
  const site = await openSecureSite();
  const session = await claim(await runtimeFor([site]));
  const asked = deferred();
  const url = site.add((_, response) => asked.resolve(response));
  await expect(session.go(url)).rejects.toMatchObject(refusal('action_failed', /keeps loading/));
  (await asked.promise).writeHead(200, { 'content-type': 'text/html' }).end('<title>Report</title>Ready at last');
  expect((await session.seen({ type: 'wait', text: 'Ready at last' })).title).toBe('Report');
});
