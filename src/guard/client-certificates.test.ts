import { execFileSync, spawnSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createAuthority } from '../../test/support/authority.ts';
import { skipWithout } from '../../test/support/programs.ts';
import { scratchFolder } from '../../test/support/scratch.ts';
import { openClientCertificates } from './client-certificates.ts';

const authority = await createAuthority();
const ann = await authority.forClient('ann');
const open = async (given) => (await openClientCertificates([{ origins: ['https://portal.test'], ...given }]))[0];
const subjectOf = async (given) => new X509Certificate((await open(given)).cert).subject;
const locked = (type) =>
  createPrivateKey(ann.key).export({ type, format: 'pem', cipher: 'aes-256-cbc', passphrase: 'plum-tree' });

it('opens PEM with or without a passphrase, in one text or two, in any order', async () => {
  const forms = [
    ann,
    { cert: `Bag Attributes\n${authority.cert}${ann.key}${ann.cert}`.replaceAll('\n', '\r\n') },
    { cert: ann.cert, key: locked('pkcs8'), passphrase: 'plum-tree' },
    { cert: ann.cert + locked('sec1'), passphrase: 'plum-tree' },
  ];
  expect(await Promise.all(forms.map(subjectOf))).toEqual(forms.map(() => 'CN=ann'));
});

it('says what is wrong, and quotes nothing', async () => {
  const faults = [
    [{ cert: ann.cert, key: locked('pkcs8'), passphrase: 'pear-tree' }, 'the passphrase is missing or wrong'],
    [{ cert: ann.cert, key: authority.key }, 'the key does not belong'],
    [{ cert: ann.cert }, 'it has no private key'],
    [{ cert: ann.key }, 'it has no certificate'],
    [{ cert: ann.cert, key: ann.key.replace(/\n.{20}/, '\n') }, 'is damaged'],
    [await authority.forClient('old', { from: -3, to: -2 }), 'the certificate expired on'],
    [{ pfx: new X509Certificate(ann.cert).raw.toString('base64') }, 'neither PEM nor a PKCS#12 file'],
  ];
  for (const [given, problem] of faults) {
    const { code, message } = await open(given).catch((error) => error);
    expect([code, message]).toEqual(['invalid_request', expect.stringContaining(problem)]);
    expect(message).not.toMatch(/pear-tree|[\w+/]{40}/);
  }
});

describe.skipIf(skipWithout('openssl', !spawnSync('openssl', ['version']).error))('PKCS#12', () => {
  const cwd = scratchFolder();
  const openssl = (words) => execFileSync('openssl', words.split(' '), { cwd, stdio: 'pipe' });

  it.each([
    ['AES, with an EC key and its authority', 'ec', '-certfile ca.pem', 'plum-tree'],
    ['AES, with a passphrase beyond ASCII', 'rsa', '-iter 2000', 'Grüße€'],
    ['the RC2 of old exports', 'rsa', '-legacy', 'Grüße€'],
    ['no passphrase', 'ec', '-legacy', ''],
  ])('opens %s', async (_, kind, flags, passphrase) => {
    writeFileSync(join(cwd, 'ec.pem'), ann.cert + ann.key);
    writeFileSync(join(cwd, 'ca.pem'), authority.cert);
    if (kind === 'rsa') openssl('req -x509 -newkey rsa:2048 -nodes -subj /CN=ann -keyout rsa.pem -out rsa.pem');
    openssl(`pkcs12 -export -in ${kind}.pem -out ann.p12 ${flags} -passout pass:${passphrase}`);
    const pfx = readFileSync(join(cwd, 'ann.p12'), 'base64');
    const [opened, wrong] = await Promise.all([
      open({ pfx, passphrase }),
      open({ pfx, passphrase: 'wrong' }).catch((error) => error),
    ]);
    const original = new X509Certificate(readFileSync(join(cwd, `${kind}.pem`)));
    expect(new X509Certificate(opened.cert).fingerprint256).toBe(original.fingerprint256);
    expect(wrong.message).toMatch(/passphrase is missing or wrong/);
  });
});
