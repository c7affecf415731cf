import { randomBytes } from 'node:crypto';
import type { ExpressionBuilder } from 'kysely';
import { AgentComputerError, invalidField } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Answers } from '../protocol/api/index.ts';
import type { Database, Tables } from '../store/database.ts';
import { formatSignIn, objectionTo, parseSignIn, type SignInMessage } from './sign-in-message.ts';

const NONCE_TTL_MS = 5 * 60_000;
/** Decoding base58 takes time that grows with the square of its length. */
const MAX_ED25519_CHARS = 88;
const BASE_CHAIN_ID = '8453';
const BAD_NONCE = 'its nonce was used, has expired, or is not ours';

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

/** The EVM network on which smart wallets live. */
export interface WalletNetwork {
  /** A CAIP-2 id. */
  network: string;
  verifyMessage(address: string, message: string, signature: Uint8Array): Promise<boolean>;
}

export interface SignInSite {
  db: Database;
  url: string;
  /** Without this, only a wallet that is a plain key can sign in. */
  evm?: WalletNetwork | undefined;
}

/** Issues a single-use nonce and, for an address, a message to sign. A wallet may write its own message instead. */
export async function issueChallenge(
  { db, url, evm }: SignInSite,
  address?: string,
): Promise<Answers['POST /api/sign-in/challenge']> {
  const wallet = address === undefined ? undefined : await parseWallet(address);
  const issuedAt = Date.now();
  const expiresAt = new Date(issuedAt + NONCE_TTL_MS);
  const terms = { nonce: randomBytes(16).toString('hex'), domain: new URL(url).host, uri: url };
  await db.insertInto('nonces').values({ nonce: terms.nonce, expiresAt }).execute();
  // A smart wallet's signature holds on one chain only, which is the one that the message names.
  const chainId = wallet?.chain === 'Solana' ? 'mainnet' : (evm?.network.split(':')[1] ?? BASE_CHAIN_ID);
  const message = wallet && formatSignIn({ ...wallet, ...terms, issuedAt, expiresAt: expiresAt.getTime() }, chainId);
  return {
    ...terms,
    version: '1',
    issuedAt: new Date(issuedAt).toISOString(),
    expiresAt: expiresAt.toISOString(),
    message,
  };
}

/** Returns the address that signed, and uses up the nonce. */
export async function proveWallet({ db, url, evm }: SignInSite, text: string, signature: string): Promise<string> {
  const message = parseSignIn(text);
  const { chain, address } = await parseWallet(message.address);
  const objection = objectionTo(message, url, Date.now());
  if (objection) refuse(objection);
  const isGood = (row: ExpressionBuilder<Tables, 'nonces'>) =>
    row('nonce', '=', message.nonce).and('expiresAt', '>', new Date());
  // The nonce is checked first, because checking a smart wallet's signature costs a call to a node.
  if (!(await db.selectFrom('nonces').select('nonce').where(isGood).executeTakeFirst())) refuse(BAD_NONCE);

  const isSignedByKey = chain === 'Ethereum' ? isSignedOnEthereum : isSignedOnSolana;
  const isSigned =
    (await isSignedByKey(address, text, signature).catch(ignoreError('checking a signature'))) ||
    (chain === 'Ethereum' && (await isSignedByContract(evm, address, text, signature)));
  if (chain !== message.chain || !isSigned) {
    const limit =
      chain === 'Ethereum' && !evm ? ', and this server has no network on which to check a smart wallet' : '';
    refuse(`the signature is not of that address${limit}`);
  }
  if ((await db.deleteFrom('nonces').where(isGood).executeTakeFirst()).numDeletedRows === 0n) refuse(BAD_NONCE);
  return address;
}

export async function sweepNonces(db: Database): Promise<void> {
  await db.deleteFrom('nonces').where('expiresAt', '<', new Date()).execute();
}

async function isSignedOnEthereum(address: string, message: string, signature: string): Promise<boolean> {
  const { recoverMessageAddress } = await import('viem/utils');
  return (await recoverMessageAddress({ message, signature: signature as `0x${string}` })) === address;
}

async function isSignedByContract(
  evm: WalletNetwork | undefined,
  address: string,
  message: string,
  signature: string,
): Promise<boolean> {
  if (!evm || !/^0x([0-9a-f]{2})*$/i.test(signature)) return false;
  return evm.verifyMessage(address, message, Buffer.from(signature.slice(2), 'hex'));
}

/** Wallets give bytes, which sites pass on in base58 or base64. */
async function isSignedOnSolana(address: string, message: string, signature: string): Promise<boolean> {
  if (signature.length > MAX_ED25519_CHARS) return false;
  const { getBase58Encoder } = await import('@solana/kit');
  const fromBase58 = (text: string) => Uint8Array.from(getBase58Encoder().encode(text));
  const bytes = signature.endsWith('=') ? Buffer.from(signature, 'base64') : fromBase58(signature);
  const key = await crypto.subtle.importKey('raw', fromBase58(address), 'Ed25519', false, ['verify']);
  return crypto.subtle.verify('Ed25519', key, bytes, new TextEncoder().encode(message));
}

function refuse(reason: string): never {
  throw new AgentComputerError('unauthorized', `This sign-in is refused: ${reason}. Ask for a new challenge.`);
}
