import { expect, test } from 'vitest';
import { clientAddress } from './client-address.ts';

test.each([
  ['the header counts for nothing with no proxy', '192.0.2.1', '192.0.2.9', 0, '192.0.2.1'],
  ['what the client wrote is passed over', '127.0.0.1', '192.0.2.9, 192.0.2.1', 1, '192.0.2.1'],
  ['two proxies', '127.0.0.1', '192.0.2.1, 127.0.0.2', 2, '192.0.2.1'],
  ['a header that is no address', '127.0.0.1', 'unknown', 1, '127.0.0.1'],
  ['a mapped address is its IPv4 one', '::ffff:192.0.2.1', undefined, 0, '192.0.2.1'],
  ['one IPv6 subscriber is one address', '2001:db8:1:2:3:4:5:6', undefined, 0, '2001:db8:1:2'],
])('%s', (_title, peer, forwardedFor, proxies, expected) => {
  expect(clientAddress(peer, forwardedFor, proxies)).toBe(expected);
});
