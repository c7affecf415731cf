import { invalidField } from '../base/errors.ts';

/** Sign-In with Ethereum (EIP-4361) and Sign In With Solana share this one layout. */
export interface SignInMessage {
  chain: 'Ethereum' | 'Solana';
  domain: string;
  address: string;
  nonce: string;
  /** A Solana wallet leaves out each of the rest that the site did not give it. */
  uri?: string;
  issuedAt?: number;
  expiresAt?: number;
  notBefore?: number;
}

const HEAD = /^(?:[a-z][a-z\d+.-]*:\/\/)?(\S+) wants you to sign in with your (Ethereum|Solana) account:$/;

export function formatSignIn(message: Required<Omit<SignInMessage, 'notBefore'>>, chainId: string): string {
  return [
    `${message.domain} wants you to sign in with your ${message.chain} account:`,
    message.address,
    '',
    'Sign in to Agent Computer. This moves no money.',
    '',
    `URI: ${message.uri}`,
    'Version: 1',
    `Chain ID: ${chainId}`,
    `Nonce: ${message.nonce}`,
    `Issued At: ${new Date(message.issuedAt).toISOString()}`,
    `Expiration Time: ${new Date(message.expiresAt).toISOString()}`,
  ].join('\n');
}

export function parseSignIn(text: string): SignInMessage {
  const [head = '', address = '', ...rest] = text.split('\n');
  const [, domain, chain] = HEAD.exec(head) ?? [];
  // The fields follow the last blank line, so a statement cannot pose as one.
  const lines = rest.slice(rest.lastIndexOf('') + 1);
  const field = (name: string): string | undefined =>
    lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
  const [issuedAt, expiresAt, notBefore] = ['Issued At', 'Expiration Time', 'Not Before'].map((name) => {
    const time = field(name);
    return time === undefined ? undefined : Date.parse(time);
  });
  const [uri, nonce] = [field('URI'), field('Nonce')];
  const version = field('Version');
  const isWhole = chain === 'Solana' || (uri !== undefined && issuedAt !== undefined && version !== undefined);
  const isReadable = ![issuedAt, expiresAt, notBefore].some(Number.isNaN) && (version ?? '1') === '1';
  if (domain && nonce && /^[a-z\d]+$/i.test(nonce) && isWhole && isReadable) {
    return { chain: chain as SignInMessage['chain'], domain, address, uri, nonce, issuedAt, expiresAt, notBefore };
  }
  const form = 'it must be a SIWE or SIWS message with a Nonce, and SIWE also needs URI, Version 1 and Issued At.';
  throw invalidField('message', form);
}

/** Says why this server cannot accept the message now, or returns undefined if it can. */
export function objectionTo(message: SignInMessage, serverUrl: string, now: number): string | undefined {
  const { host, origin } = new URL(serverUrl);
  if (message.domain !== host) return `it is for ${message.domain}, and this server is ${host}`;
  const { uri = origin } = message;
  if (!URL.canParse(uri) || new URL(uri).origin !== origin) return `its URI is not on ${origin}`;
  if (message.expiresAt !== undefined && message.expiresAt <= now) return 'it has expired';
  if (message.notBefore !== undefined && message.notBefore > now) return 'it is not valid yet';
  return undefined;
}
