import fc from 'fast-check';
import { createSiweMessage, parseSiweMessage } from 'viem/siwe';
import { expect, test } from 'vitest';
import { formatSignIn, objectionTo, parseSignIn } from './sign-in-message.ts';

const address = '0xA0Cf798816D4b9b9866b5330EEa46a18382f251e';
const time = fc.date({ min: new Date(0), max: new Date('2100-01-01'), noInvalidDate: true });
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });

test("it reads whatever viem's SIWE writes, even with a statement that poses as a field", () => {
  const fields = fc.record({
    domain: fc.constantFrom('example.com', 'localhost:4020', '127.0.0.1:80'),
    scheme: optional(fc.constant('https')),
    statement: optional(fc.constantFrom('Hello', 'Nonce: forged1234', 'URI: https://other.example')),
    nonce: fc.stringMatching(/^[a-zA-Z0-9]{8,32}$/),
    issuedAt: time,
    expirationTime: optional(time),
    notBefore: optional(time),
    resources: optional(fc.constant(['https://example.com/a'])),
  });
  const agrees = fc.property(fields, (made) => {
    const text = createSiweMessage({ ...made, address, chainId: 1, uri: 'https://example.com', version: '1' });
    expect(parseSignIn(text)).toEqual({
      chain: 'Ethereum',
      address,
      domain: made.domain,
      uri: 'https://example.com',
      nonce: made.nonce,
      issuedAt: made.issuedAt.getTime(),
      expiresAt: made.expirationTime?.getTime(),
      notBefore: made.notBefore?.getTime(),
    });
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test('what it writes is SIWE to the letter', () => {
  const message = {
    chain: 'Ethereum',
    domain: 'example.com',
    address,
    uri: 'https://example.com',
    nonce: 'abcdefgh12',
  };
  const text = formatSignIn({ ...message, issuedAt: 0, expiresAt: 1000 }, '8453');
  expect(createSiweMessage(parseSiweMessage(text))).toBe(text);
});

test('a Solana wallet may leave out all but the domain, the address and the nonce', () => {
  const write = (chain, fields) =>
    `example.com wants you to sign in with your ${chain} account:\n${address}\n\n${fields}`;
  const bare = parseSignIn(write('Solana', 'Nonce: abcdefgh12'));
  expect(bare).toMatchObject({ domain: 'example.com', address, nonce: 'abcdefgh12' });
  expect(objectionTo(bare, 'https://example.com', 0)).toBeUndefined();
  expect(objectionTo(bare, 'https://other.example', 0)).toMatch(/is for example.com/);
  const worded = write(
    'Solana',
    'Welcome.\n\nVersion: 1\nChain ID: mainnet\nNonce: abcdefgh12\nResources:\n- https://a.b',
  );
  expect(parseSignIn(worded).nonce).toBe('abcdefgh12');
  expect(() => parseSignIn(write('Solana', 'Version: 1'))).toThrow(/Nonce/);
  expect(() => parseSignIn(write('Ethereum', 'Nonce: abcdefgh12'))).toThrow(/SIWE also needs/);
});

test('any other text is refused in words', () => {
  const refused = fc.property(fc.string({ unit: 'binary' }), (text) => {
    expect(() => parseSignIn(text)).toThrow(/SIWE or SIWS/);
  });
  fc.assert(refused, { seed: 1 });
});
