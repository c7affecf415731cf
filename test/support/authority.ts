import { KeyObject, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';
import { scratchFolder } from './scratch.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

async function certify(name, extensions, issuer?, { from = -1, to = 1 } = {}) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(8).toString('hex')}`,
    subject: `CN=${name}`,
    issuer: `CN=${issuer?.name ?? name}`,
    notBefore: new Date(Date.now() + from * DAY_MS),
    notAfter: new Date(Date.now() + to * DAY_MS),
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    signingAlgorithm: ALGORITHM,
    extensions,
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { name, keys, key, cert: `${certificate.toString('pem')}\n` };
}

/** A new certificate authority, or one under `parent`. `file` is its certificate, as `trustCa` takes it. */
export async function createAuthority(name = 'Test Authority', parent?) {
  const powers = [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ];
  const own = await certify(name, powers, parent, { from: -30, to: 30 });
  const file = join(scratchFolder(), 'authority.pem');
  writeFileSync(file, own.cert);
  async function issue(subject, extensions, days?) {
    const { cert, key } = await certify(subject, extensions, own, days);
    return { cert: parent ? cert + own.cert : cert, key };
  }
  return {
    ...own,
    file,
    /** `days` is `{ from, to }`, counted from now. */
    forSite(hosts = ['127.0.0.1', 'localhost'], days?) {
      const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }));
      const usage = new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]);
      return issue(hosts[0], [new x509.SubjectAlternativeNameExtension(names), usage], days);
    },
    forClient: (user, days?) =>
      issue(user, [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])], days),
  };
}
