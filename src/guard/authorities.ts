import { X509Certificate } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { rootCertificates, type SecureContextOptions } from 'node:tls';
import { AgentComputerError, messageOf } from '../base/errors.ts';

const MAX_FILE_BYTES = 2 ** 20;
const MAX_AUTHORITIES = 500;

/** Reads the certificates, each as PEM, of the private authorities that the operator trusts. Throws `invalid_setting`. */
export async function readAuthorities(paths: readonly string[] = []): Promise<string[]> {
  const authorities = [...new Set((await Promise.all(paths.map(readCertificates))).flat())];
  if (authorities.length <= MAX_AUTHORITIES) return authorities;
  throw new AgentComputerError('invalid_setting', `--trust-ca names more than ${MAX_AUTHORITIES} certificates.`);
}

/** The TLS options that trust these authorities beside the public ones. As in a browser, one need not be a root. */
export function trusting(authorities: readonly string[]): SecureContextOptions {
  return authorities.length > 0 ? { ca: [...rootCertificates, ...authorities], allowPartialTrustChain: true } : {};
}

export function findPemCertificates(text: string): string[] {
  return text.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
}

async function readCertificates(path: string): Promise<string[]> {
  const refusal = (problem: string) => new AgentComputerError('invalid_setting', `--trust-ca ${path}: ${problem}`);
  const unreadable = (error: unknown): never => {
    throw refusal(`it cannot be read (${messageOf(error)}).`);
  };
  if ((await stat(path).catch(unreadable)).size > MAX_FILE_BYTES) throw refusal('it is larger than 1 MB.');
  const bytes = await readFile(path).catch(unreadable);
  const blocks = findPemCertificates(bytes.toString());
  try {
    // Windows exports one certificate as DER.
    return (blocks.length > 0 ? blocks : [bytes]).map((each) => new X509Certificate(each).toString());
  } catch {
    throw refusal("it holds no certificate, or a damaged one. Give the authority's certificate as a PEM file.");
  }
}
