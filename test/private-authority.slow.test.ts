import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { readAuthorities } from '../src/guard/authorities.ts';
import { createGuardedFetch } from '../src/guard/guarded-fetch.ts';
import { openComputer, openRuntime, parseEndpoint } from '../src/runtime/index.ts';
import { createAuthority } from './support/authority.ts';
import { claimDesktop, skipWithoutDesktop } from './support/desktops.ts';
import { authority, noHttps, openSecureSite } from './support/https.ts';
import { claim, noWindowed, refusal, runtimeFor } from './support/pages.ts';
import { scratchFolder } from './support/scratch.ts';

describe.skipIf(noHttps)('a private certificate authority', () => {
  let good;
  let bad;

  beforeAll(async () => {
    const branch = await createAuthority('Branch', authority);
    good = await openSecureSite('Payroll', await branch.forSite());
    const faults = [
      [await authority.forSite(['other.test']), /for another name/],
      [await authority.forSite(undefined, { from: -3, to: -2 }), /has expired/],
      [await (await createAuthority('Stranger')).forSite(), /not trusted.*--trust-ca/],
      [{ requestCert: true, ca: authority.cert }, /clientCertificates/],
    ];
    bad = await Promise.all(faults.map(async ([tls, why]) => ({ ...(await openSecureSite('Never', tls)), why })));
  });

  async function check(session) {
    onTestFinished(() => session.computer.close());
    expect((await session.go(good.url)).text).toContain('Payroll');
    for (const { url, why, requests } of bad) {
      await expect(session.go(url)).rejects.toMatchObject(refusal('action_failed', why));
      expect(requests).toEqual([]);
    }
  }

  it('holds in the default browser, which still refuses every other fault', async () => {
    await check(await claim(await runtimeFor([good, ...bad])));
  });

  it.skipIf(noWindowed)('holds in a windowed browser', async () => {
    await check(await claim(await runtimeFor([good, ...bad]), { settings: { windowed: true } }));
  });

  it.skipIf(skipWithoutDesktop())("holds in a desktop's browser", async () => {
    await check(await claimDesktop(await runtimeFor([good, ...bad])));
  });

  it('holds in a standalone computer with no jail, which speaks HTTP/2 to the site itself', async () => {
    const server = createSecureServer(await authority.forSite(), ({ httpVersion }, response) =>
      response.end(`Over HTTP/${httpVersion}`),
    );
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    onTestFinished(() => void server.close());
    const endpoint = `localhost:${server.address().port}`;
    const computer = await openComputer({ allowPrivate: [endpoint], trustCa: [authority.file], isolation: 'process' });
    onTestFinished(() => computer.close());
    const { observation } = await computer.driver.act({ type: 'navigate', url: `https://${endpoint}/` });
    expect(observation.text).toContain('Over HTTP/2.0');
  });

  it("holds in the server's own requests", async () => {
    const policy = { allowPrivate: [good, ...bad].map(({ endpoint }) => parseEndpoint(endpoint)) };
    const guarded = createGuardedFetch(policy, undefined, await readAuthorities([authority.file]));
    const plain = createGuardedFetch(policy);
    onTestFinished(() => Promise.all([guarded.close(), plain.close()]));
    expect(await (await guarded.fetch(good.url)).text()).toContain('Payroll');
    await expect(plain.fetch(good.url)).rejects.toThrow();
    for (const { url } of bad) await expect(guarded.fetch(url)).rejects.toThrow();
  });

  it('refuses a file that is missing or holds no certificate, and a remote browser', async () => {
    const file = join(scratchFolder(), 'ca.pem');
    const opening = (options?) => expect(openRuntime({ trustCa: [file], ...options })).rejects;
    await opening().toMatchObject(refusal('invalid_setting', /ca.pem: it cannot be read/));
    writeFileSync(file, authority.key);
    await opening().toMatchObject(refusal('invalid_setting', /holds no certificate/));
    writeFileSync(file, authority.cert);
    await opening({ remote: { kind: 'cdp', url: good.url } }).toMatchObject(refusal('invalid_setting', /remote/));
  });
});
