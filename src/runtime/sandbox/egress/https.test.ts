import { spawnSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { chromiumPath, claim, noChromium, runtimeFor } from '../../../../test/support/pages.ts';
import { skipWithout } from '../../../../test/support/programs.ts';
import { scratchFolder } from '../../../../test/support/scratch.ts';
import { findPrograms } from '../programs.ts';

const noOpenssl = skipWithout('openssl', !spawnSync('openssl', ['version']).error);

describe.skipIf(noChromium || noOpenssl)('an HTTPS site, through the proxy', () => {
  const folder = scratchFolder();
  const trustingBrowser = join(folder, 'trusting-browser');
  let server;
  let site;

  beforeAll(async () => {
    const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 1 -subj /CN=localhost';
    spawnSync('openssl', request.split(' '), { cwd: folder });
    const [key, cert] = ['key.pem', 'cert.pem'].map((name) => readFileSync(join(folder, name)));
    server = createSecureServer({ key, cert }, ({ httpVersion }, response) => response.end(`Over HTTP/${httpVersion}`));
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    site = { endpoint: `localhost:${server.address().port}` };

    const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
    const trust = `--ignore-certificate-errors-spki-list=${createHash('sha256').update(publicKey).digest('base64')}`;
    writeFileSync(trustingBrowser, `#!/bin/sh\nexec "${findPrograms({ chromiumPath }).chromium}" ${trust} "$@"\n`);
    for (const path of [folder, trustingBrowser]) chmodSync(path, 0o755);
  });
  afterAll(() => void server.close());

  async function visit(options) {
    const { act } = await claim(await runtimeFor([site], options));
    return act({ type: 'navigate', url: `https://${site.endpoint}/` });
  }

  it('loads when its certificate is trusted', async () => {
    expect((await visit({ chromiumPath: trustingBrowser })).observation.text).toContain('Over HTTP/2.0');
  });

  it('fails in words when it is not', async () => {
    await expect(visit({})).rejects.toMatchObject({ code: 'action_failed', message: expect.stringMatching(/cert/i) });
  });
});
