import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import type Forge from 'node-forge';
import type { ClientCertificate } from '../protocol/client-certificate.ts';

const TIMEOUT_MS = 20_000;

type Locked = Pick<ClientCertificate, 'key' | 'pfx' | 'passphrase'>;

/** `pem` holds the keys in clear, with any certificates. */
export type Unlocked = { pem: string } | { problem: 'passphrase' | 'format' | 'time' };

/**
 * Decrypts a PEM key or a PKCS#12 file. The file itself says how many rounds that takes, so the work is done in a
 * process that can be killed. The secrets reach it on its standard input.
 */
export function unlock(locked: Locked): Promise<Unlocked> {
  const script = `const locked = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
    console.log(JSON.stringify((${decrypt})(locked, require(process.argv[1]), require('node:crypto'))))`;
  const words = ['--max-old-space-size=128', '-e', script, createRequire(import.meta.url).resolve('node-forge')];
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, killSignal: 'SIGKILL', env: {} } as const;
    const child = execFile(process.execPath, words, options, (error, output) =>
      resolve(error ? { problem: error.killed ? 'time' : 'format' } : JSON.parse(output)),
    );
    // If the process ends early, the callback above reports it.
    child.stdin?.on('error', () => {}).end(JSON.stringify(locked));
  });
}

/** Runs in the other process, so it uses only its arguments. Node itself refuses the RC2 of Windows' and macOS's exports. */
function decrypt(locked: Locked, forge: typeof Forge, crypto: typeof import('node:crypto')): Unlocked {
  const { key = '', pfx, passphrase = '' } = locked;
  const { asn1, pki, pkcs12, util } = forge;
  if (!pfx) {
    try {
      return { pem: String(crypto.createPrivateKey({ key, passphrase }).export({ type: 'pkcs8', format: 'pem' })) };
    } catch {
      return { problem: 'passphrase' };
    }
  }
  const file = asn1.fromDer(Buffer.from(pfx, 'base64').toString('binary'));
  const parts = file.value as Forge.asn1.Asn1[];
  if (parts[0]?.value !== '\x03') return { problem: 'format' };
  // Old ciphers take the passphrase as UTF-16 and AES takes it as UTF-8, while forge's own MAC check knows only the first.
  const attempts = [
    [file, passphrase],
    [{ ...file, value: parts.slice(0, 2) }, util.encodeUtf8(passphrase)],
  ] as const;
  for (const [contents, password] of attempts) {
    try {
      const bags = pkcs12.pkcs12FromAsn1(contents, false, password).safeContents.flatMap(({ safeBags }) => safeBags);
      // forge parses only RSA, and leaves other kinds as ASN.1.
      const blocks = bags.map((bag) => {
        if (bag.key) return pki.privateKeyToPem(bag.key);
        if (bag.cert) return pki.certificateToPem(bag.cert);
        const type = bag.type === pki.oids.certBag ? 'CERTIFICATE' : 'PRIVATE KEY';
        return bag.asn1 ? forge.pem.encode({ type, body: asn1.toDer(bag.asn1).getBytes() }) : '';
      });
      return { pem: blocks.join('') };
    } catch {
      // A wrong passphrase shows as any kind of damage.
    }
  }
  return { problem: 'passphrase' };
}
