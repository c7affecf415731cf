import { randomBytes } from 'node:crypto';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Database } from '../store/database.ts';
import { formatSignIn, objectionTo, parseSignIn, type SignInMessage } from './sign-in-message.ts';

const NONCE_TTL_MS = 5 * 60_000;

type Wallet = Pick<SignInMessage, 'chain' | 'address'>;

/** Checks an address, and spells it as the ledger does. */
export async function parseWallet(text: string): Promise<Wallet> {
  if (/^0x[0-9a-f]{40}$/i.test(text)) {
    const { getAddress } = await import('viem/utils');
    return { chain: 'Ethereum', address: getAddress(text.toLowerCase()) };
  }
  const { isAddress } = await import('@solana/kit');
  if (isAddress(text)) return { chain: 'Solana', address: text };
  throw invalidField('address', 'it must be an Ethereum or Solana address.');
}

/** Issues a single-use nonce and, for an address, a message to sign. A wallet may write its own message instead. */
export async function issueChallenge(
  db: Database,
  serverUrl: string,
  address?: string,
): Promise<{ nonce: string; domain: string; uri: string; expiresAt: string; message?: string }> {
  const wallet = address === undefined ? undefined : await parseWallet(address);
  const issuedAt = Date.now();
  const expiresAt = new Date(issuedAt + NONCE_TTL_MS);
  const terms = { nonce: randomBytes(16).toString('hex'), domain: new URL(serverUrl).host, uri: serverUrl };
  await db.insertInto('nonces').values({ nonce: terms.nonce, expiresAt }).execute();
  const chainId = wallet?.chain === 'Ethereum' ? '8453' : 'mainnet';
  const message = wallet && formatSignIn({ ...wallet, ...terms, issuedAt, expiresAt: expiresAt.getTime() }, chainId);
  return { ...terms, expiresAt: expiresAt.toISOString(), message };
}

/** Returns the address that signed, and uses up the nonce. */
export async function proveWallet(db: Database, serverUrl: string, text: string, signature: string): Promise<string> {
  const message = parseSignIn(text);
  const wallet = await parseWallet(message.address);
  const objection = objectionTo(message, serverUrl, Date.now());
  if (objection) refuse(objection);
  const isSigned = wallet.chain === 'Ethereum' ? isSignedOnEthereum : isSignedOnSolana;
  if (
    wallet.chain !== message.chain ||
    !(await isSigned(wallet.address, text, signature).catch(ignoreError('checking a signature')))
  ) {
    refuse('the signature is not of that address');
  }
  const use = db.deleteFrom('nonces').where('nonce', '=', message.nonce).where('expiresAt', '>', new Date());
  if ((await use.executeTakeFirst()).numDeletedRows === 0n) refuse('its nonce was used, has expired, or is not ours');
  return wallet.address;
}

export async function sweepNonces(db: Database): Promise<void> {
  await db.deleteFrom('nonces').where('expiresAt', '<', new Date()).execute();
}

async function isSignedOnEthereum(address: string, message: string, signature: string): Promise<boolean> {
  const { recoverMessageAddress } = await import('viem/utils');
  return (await recoverMessageAddress({ message, signature: signature as `0x${string}` })) === address;
}

/** Wallets give bytes, which sites pass on in base58 or base64. */
async function isSignedOnSolana(address: string, message: string, signature: string): Promise<boolean> {
  const { getBase58Encoder } = await import('@solana/kit');
  const fromBase58 = (text: string) => Uint8Array.from(getBase58Encoder().encode(text));
  const bytes = signature.endsWith('=') ? Buffer.from(signature, 'base64') : fromBase58(signature);
  const key = await crypto.subtle.importKey('raw', fromBase58(address), 'Ed25519', false, ['verify']);
  return crypto.subtle.verify('Ed25519', key, bytes, new TextEncoder().encode(message));
}

function refuse(reason: string): never {
  throw new AgentComputerError('unauthorized', `This sign-in is refused: ${reason}. Ask for a new challenge.`);
}
