import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findRefusal, isPublicAddress, parseEndpoint, resolveAllowed } from './address-policy.ts';

// Nothing here opens a socket or asks a resolver.

const closed = { allowPrivate: [] };

test.each([
  ...['127.0.0.1', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.1.1', '0.0.0.0', '100.64.0.1', '198.18.0.1'],
  ...['224.0.0.1', '255.255.255.255', '2130706433', '0x7f000001', '0x7f.1', '0177.0.0.1', '127.1', '127.0.0.1.'],
  ...[
    '[::1]',
    '::',
    '::ffff:127.0.0.1',
    '[::ffff:a00:1]',
    '::7f00:1',
    '64:ff9b::a00:1',
    '64:ff9b:1::1',
    '2002:7f00:1::',
  ],
  ...['2001::1', 'fc00::1', 'fe80::1', 'fe80::1%eth0', 'fec0::1', 'ff02::1', 'not an address'],
])('%s is not public', (address) => {
  expect(isPublicAddress(address)).toBe(false);
});

test.each(['93.184.216.34', '100.128.0.1', '172.32.0.1', '[2606:2800:220:1::1]', '::ffff:93.184.216.34'])(
  '%s is public',
  (address) => {
    expect(isPublicAddress(address)).toBe(true);
  },
);

test('every spelling of an address gets the same verdict', () => {
  const spellingsAgree = fc.property(fc.ipV4(), (address) => {
    const number = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
    for (const spelling of [`${number}`, `0x${number.toString(16)}`, `0${number.toString(8)}`, `[::ffff:${address}]`]) {
      expect(isPublicAddress(spelling)).toBe(isPublicAddress(address));
    }
  });
  fc.assert(spellingsAgree, { seed: 1, numRuns: 500 });
});

test('a refusal names the setting, which opens that one port', () => {
  const policy = { allowPrivate: [parseEndpoint(' Intranet.Example:8080 ')] };
  expect(findRefusal({ host: 'intranet.example', port: 8080 }, '10.0.0.5', policy)).toBeUndefined();
  expect(findRefusal({ host: 'intranet.example', port: 22 }, '10.0.0.5', policy)).toContain(
    '--allow-private intranet.example:22',
  );
});

test("the server's own port is refused on its own addresses, and only there", () => {
  const policy = {
    allowPrivate: [parseEndpoint('127.0.0.1:443')],
    own: { ports: [443], addresses: ['93.184.216.34'] },
  };
  const refusal = (address) => findRefusal({ host: 'name.example', port: 443 }, address, policy);
  expect(refusal('127.0.0.1')).toContain('own port');
  expect(refusal('93.184.216.34')).toContain('own port');
  expect(refusal('93.184.216.35')).toBeUndefined();
});

test("the machine's own public address is closed on every port, until the operator opens one", () => {
  const own = { ports: [4020], addresses: ['93.184.216.34', '2606:2800:220:1::1'] };
  const policy = { allowPrivate: [parseEndpoint('name.example:8443')], own };
  const refusal = (address, port) => findRefusal({ host: 'name.example', port }, address, policy);
  for (const address of [...own.addresses, '::ffff:93.184.216.34', '2606:2800:0220:0001:0:0:0:1']) {
    for (const port of [22, 80, 443, 5432]) expect(refusal(address, port)).toContain('own addresses');
    expect(refusal(address, 8443)).toBeUndefined();
  }
  expect(refusal('93.184.216.35', 5432)).toBeUndefined();
});

test("only a name's public addresses are offered for dialling", async () => {
  const endpoint = { host: 'mixed.example', port: 80 };
  expect(await resolveAllowed(endpoint, closed, async () => ['10.0.0.1', '93.184.216.34'])).toEqual(['93.184.216.34']);
  await expect(resolveAllowed(endpoint, closed, async () => ['10.0.0.1'])).rejects.toMatchObject({
    code: 'egress_denied',
  });
});
