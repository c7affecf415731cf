import { createHash, generateKeyPairSync } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/**
 * The key with which one proxy stands in for a site. Its browser accepts it for any name, so each computer has its
 * own, and no site is ever shown it.
 */
export class StandInKey {
  readonly #pair = generateKeyPairSync('ec', {
    namedCurve: ALGORITHM.namedCurve,
    publicKeyEncoding: { type: 'spki', format: 'der' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  });
  /** The form in which Chromium's `--ignore-certificate-errors-spki-list` takes a key. */
  readonly fingerprint = createHash('sha256').update(this.#pair.publicKey).digest('base64');

  async createContext(): Promise<SecureContext> {
    const { PemConverter, X509CertificateGenerator } = await import('@peculiar/x509');
    const { publicKey, privateKey: key } = this.#pair;
    const signingKey = await crypto.subtle.importKey('pkcs8', PemConverter.decodeFirst(key), ALGORITHM, false, [
      'sign',
    ]);
    const certificate = await X509CertificateGenerator.create({
      subject: 'CN=Agent Computer proxy',
      issuer: 'CN=Agent Computer proxy',
      publicKey: new Uint8Array(publicKey),
      signingKey,
      signingAlgorithm: ALGORITHM,
    });
    return createSecureContext({ key, cert: certificate.toString('pem') });
  }
}
