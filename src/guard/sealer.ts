import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { AgentComputerError } from '../base/errors.ts';

const VERSION = 'v1';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/**
 * Encrypts what must not be stored in clear, with AES-256-GCM under the master key. The `purpose` is authenticated, so
 * a sealed value cannot be moved to another row.
 */
export class Sealer {
  readonly #sealingKey: Buffer;
  readonly #digestKey: Buffer;

  constructor(masterKey: Uint8Array) {
    const derive = (label: string): Buffer => Buffer.from(hkdfSync('sha256', masterKey, '', label, 32));
    this.#sealingKey = derive('agent-computer seal');
    this.#digestKey = derive('agent-computer digest');
  }

  seal(purpose: string, text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#sealingKey, nonce).setAAD(Buffer.from(purpose));
    const sealed = Buffer.concat([nonce, cipher.update(text, 'utf8'), cipher.final(), cipher.getAuthTag()]);
    return `${VERSION}.${sealed.toString('base64url')}`;
  }

  open(purpose: string, sealed: string): string {
    try {
      const bytes = Buffer.from(sealed.slice(VERSION.length + 1), 'base64url');
      const nonce = bytes.subarray(0, NONCE_BYTES);
      const decipher = createDecipheriv('aes-256-gcm', this.#sealingKey, nonce, { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(purpose)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch (cause) {
      const message =
        'The master key does not open what this database holds. Restore master.key in the data folder, ' +
        'or set AGENT_COMPUTER_MASTER_KEY to the key that it was made with.';
      throw new AgentComputerError('invalid_setting', message, { cause });
    }
  }

  /** Returns a keyed hash, which is safe to store even if the data holds a guessable secret. */
  digest(purpose: string, data: string | Uint8Array): string {
    return createHmac('sha256', this.#digestKey).update(`${purpose}\0`).update(data).digest('hex');
  }
}
