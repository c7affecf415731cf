import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import { findCertutil } from '../sandbox/programs.ts';

const TIMEOUT_MS = 30_000;
const DATABASE_FILES = ['cert9.db', 'key4.db'];

export interface HomeFile {
  path: string;
  content: Uint8Array;
}

/**
 * Builds, in `folder`, the files that make a browser trust these authorities once they are in its home. The headless
 * shell reads no policies, so an NSS database is the one way that leaves the verifying to every build of Chromium.
 */
export async function buildTrustStore(authorities: readonly string[], folder: string): Promise<HomeFile[]> {
  if (process.platform !== 'linux') {
    const message = "--trust-ca needs Linux. Here, browsers trust what the system's own keychain does.";
    throw new AgentComputerError('invalid_setting', message);
  }
  const certutil = findCertutil();
  if (!certutil) {
    const message = '--trust-ca needs certutil. Run "agent-computer doctor --fix".';
    throw new AgentComputerError('program_missing', message);
  }
  const run = (...words: string[]) =>
    promisify(execFile)(certutil, [...words, '-d', `sql:${folder}`], { timeout: TIMEOUT_MS }).catch((error) => {
      throw new AgentComputerError('invalid_setting', `--trust-ca: a certificate was refused: ${messageOf(error)}`);
    });
  await run('-N', '--empty-password');
  const file = join(folder, 'authority.pem');
  for (const [index, authority] of authorities.entries()) {
    await writeFile(file, authority);
    // "P" trusts a site's own self-signed certificate, which may sign no other.
    await run('-A', '-n', `authority-${index}`, '-t', new X509Certificate(authority).ca ? 'C,,' : 'P,,', '-i', file);
  }
  return Promise.all(
    DATABASE_FILES.map(async (name) => ({ path: `.pki/nssdb/${name}`, content: await readFile(join(folder, name)) })),
  );
}
