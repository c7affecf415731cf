import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createAuthority } from './support/authority.ts';
import { claimDesktop, skipWithoutDesktop } from './support/desktops.ts';
import { authority, noHttps, openSecureSite } from './support/https.ts';
import { claim, refusal, runtimeFor } from './support/pages.ts';

function greet({ socket }, response) {
  response.writeHead(200, { 'content-type': 'text/html' });
  response.end(`Hello, ${socket.getPeerCertificate().subject?.CN ?? 'stranger'}`);
}

describe.skipIf(noHttps)('a client certificate', () => {
  let [portal, old, curious, picky, runtime, settings] = [];

  beforeAll(async () => {
    const asking = { requestCert: true, ca: authority.cert };
    portal = await openSecureSite(greet, asking);
    old = await openSecureSite(greet, { ...asking, maxVersion: 'TLSv1.2' });
    curious = await openSecureSite(greet, { ...asking, rejectUnauthorized: false });
    picky = await openSecureSite(greet, { ...asking, ca: (await createAuthority('Stranger')).cert });
    runtime = await runtimeFor([portal, old, curious, picky]);
    const ann = await (await createAuthority('Staff', authority)).forClient('ann');
    const bob = await authority.forClient('bob');
    const clientCertificates = [
      { origins: [portal.url, picky.url], ...ann },
      { origins: [`${old.url}/`], ...bob },
    ];
    settings = { clientCertificates };
  });

  it('is shown to its own origins and to no other, and a refusal is explained', async () => {
    const session = await claim(runtime, { settings });
    onTestFinished(() => session.computer.close());
    expect((await session.go(portal.url)).text).toContain('Hello, ann');
    expect((await session.go(old.url)).text).toContain('Hello, bob');
    const away = portal.add((_, response) => response.writeHead(302, { location: curious.url }).end());
    expect((await session.go(away)).text).toContain('Hello, stranger');
    for (const url of [picky.url, portal.url.replace('127.0.0.1', 'localhost')])
      await expect(session.go(url)).rejects.toMatchObject(refusal('action_failed', /clientCertificates/));
  });

  it.skipIf(skipWithoutDesktop())("is shown by a desktop's browser", async () => {
    const session = await claimDesktop(runtime, { settings });
    onTestFinished(() => session.computer.close());
    expect((await session.go(portal.url)).text).toContain('Hello, ann');
  });
});
