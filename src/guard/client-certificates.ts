import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { invalidField, messageOf } from '../base/errors.ts';
import type { ClientCertificate } from '../protocol/client-certificate.ts';
import { findPemCertificates } from './authorities.ts';
import { unlock } from './key-unlocker.ts';

const PEM_KEY = /-----BEGIN ((?:[A-Z]+ )?PRIVATE KEY)-----.*?-----END \1-----/s;
const PROBLEMS = {
  passphrase: 'the passphrase is missing or wrong, or the key is damaged.',
  format: 'it is neither PEM nor a PKCS#12 file.',
  time: 'its key took too long to decrypt. Export it again with fewer iterations.',
};

/** A certificate with its key in clear. It is a `ClientCertificate` too, which opens again at no cost. */
export interface OpenCertificate {
  origins: string[];
  cert: string;
  key: string;
}

/** Throws `invalid_request`, in words that quote nothing of a key or a passphrase. */
export async function openClientCertificates(given: readonly ClientCertificate[] = []): Promise<OpenCertificate[]> {
  const opened: OpenCertificate[] = [];
  for (const [index, each] of given.entries()) {
    opened.push(await open(each, (problem) => invalidField(`clientCertificates.${index}`, problem)));
  }
  return opened;
}

async function open(given: ClientCertificate, refusal: (problem: string) => Error): Promise<OpenCertificate> {
  const { origins, cert = '', pfx, passphrase } = given;
  const givenKey = PEM_KEY.exec(given.key ?? cert)?.[0] ?? '';
  const isLocked = pfx !== undefined || /BEGIN ENCRYPTED|Proc-Type:/.test(givenKey);
  const unlocked = isLocked ? await unlock({ key: givenKey, pfx, passphrase }) : { pem: givenKey };
  if ('problem' in unlocked) throw refusal(PROBLEMS[unlocked.problem]);

  const key = PEM_KEY.exec(unlocked.pem)?.[0];
  if (!key) throw refusal('it has no private key. Give the key as PEM, or export the PKCS#12 file with its key.');
  let privateKey: KeyObject;
  let chain: X509Certificate[];
  try {
    privateKey = createPrivateKey({ key, passphrase: '' });
    chain = findPemCertificates(pfx ? unlocked.pem : cert).map((pem) => new X509Certificate(pem));
  } catch {
    throw refusal('its key or a certificate is damaged.');
  }
  if (chain.length === 0) throw refusal('it has no certificate in PEM, which begins "-----BEGIN CERTIFICATE-----".');
  const own = chain.find((each) => each.checkPrivateKey(privateKey));
  if (!own) throw refusal('the key does not belong to the certificate.');
  if (Date.parse(own.validTo) < Date.now()) throw refusal(`the certificate expired on ${own.validTo}.`);

  // TLS wants the key's own certificate first, and a file may list them in any order.
  const opened = { origins, key, cert: [own, ...chain.filter((each) => each !== own)].join('') };
  try {
    createSecureContext(opened);
  } catch (error) {
    throw refusal(`TLS cannot use it (${messageOf(error)}).`);
  }
  return opened;
}
