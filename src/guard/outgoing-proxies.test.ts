import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findRefusal, parseAllowedAddress, requireAllowedByName, resolveAllowed } from './address-policy.ts';
import { chooseProxy, readOutgoingProxies } from './outgoing-proxies.ts';

// Nothing here connects anywhere: addresses are only judged.

describe('the proxy variables', () => {
  const routeOf = (env, host, port = 443, isPlain = false) =>
    chooseProxy(readOutgoingProxies(env), { host, port }, isPlain)?.href;

  test('are read in either case, with or without a scheme', () => {
    expect(readOutgoingProxies({ HTTPS_PROXY: ' ', NO_PROXY: 'a' })).toBeUndefined();
    expect(routeOf({ HTTPS_PROXY: 'http://upper:1', https_proxy: 'lower:2' }, 'a.example')).toBe('http://lower:2/');
    expect(routeOf({ HTTP_PROXY: 'socks5h://p:1080' }, 'a.example')).toBe('socks5://p:1080');
    expect(routeOf({ HTTPS_PROXY: 'p:1' }, 'minio', 9000, true)).toBeUndefined();
  });

  test.each(['ftp://p', 'http://me:se#cret@p', 'http://me:se%cret@p', 'http://me:12/cret@p', 'http://'])(
    'refuse %s unquoted',
    (value) => {
      expect(() => readOutgoingProxies({ HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY must be(?!.*cret)/);
    },
  );

  test.each([
    ['', 'localhost', true],
    ['', '127.0.0.2', true],
    ['', '::1', true],
    ['*', 'a.example', true],
    ['corp.example', 'wiki.corp.example', true],
    ['x, .Corp.example', 'corp.example', true],
    ['*.corp.example', 'notcorp.example', false],
    ['corp.example:443', 'corp.example', true],
    ['corp.example:8443', 'corp.example', false],
    ['10.0.0.0/8', '10.2.3.4', true],
    ['10.0.0.0/8', '11.2.3.4', false],
    ['fd00::1', 'fd00::1', true],
    ['[fd00::1]:443', 'fd00::1', true],
  ])('with NO_PROXY=%s, %s is direct: %s', (NO_PROXY, host, isDirect) => {
    expect(routeOf({ HTTPS_PROXY: 'p:1', NO_PROXY }, host) === undefined).toBe(isDirect);
  });

  test('no NO_PROXY makes the choice throw', () => {
    const entry = fc.string({ unit: fc.constantFrom(...'0129af.:/*[], %') });
    fc.assert(
      fc.property(
        entry,
        (NO_PROXY) =>
          routeOf({ HTTPS_PROXY: 'p:1', NO_PROXY }, '127.0.0.1') === undefined &&
          routeOf({ HTTPS_PROXY: 'p:1', NO_PROXY }, '10.0.0.1') !== null,
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('an allowed range', () => {
  const policyOf = (...entries) => ({
    allowPrivate: entries.map(parseAllowedAddress),
    own: { ports: [4020], addresses: ['10.0.0.5'] },
  });

  test.each([
    ['10.0.0.0/8', '10.1.2.3', 80, true],
    ['10.0.0.0/8', '::ffff:10.1.2.3', 80, true],
    ['10.0.0.0/8', '192.168.0.1', 80, false],
    ['10.0.0.0/8:443', '10.1.2.3', 443, true],
    ['10.0.0.0/8:443', '10.1.2.3', 80, false],
    ['fd00::/8:443', 'fd12::1', 443, true],
    ['10.0.0.0/8', '10.0.0.5', 5432, false],
    ['10.0.0.5/32', '10.0.0.5', 5432, true],
    ['0.0.0.0/0', '127.0.0.1', 80, false],
    ['0.0.0.0/0', '169.254.1.1', 80, false],
    ['::/0', '64:ff9b::7f00:1', 80, false],
    ['127.0.0.0/8', '127.0.0.1', 80, true],
    ['127.0.0.0/8', '127.0.0.1', 4020, false],
  ])('%s opens %s on %i: %s', (range, address, port, isOpen) => {
    expect(findRefusal({ host: 'site.example', port }, address, policyOf(range)) === undefined).toBe(isOpen);
  });

  test.each(['10/8', '10.0.0.0/33', '10.0.0.0/8:0', 'wiki/8', 'http://wiki:80'])('%s is refused in words', (text) => {
    expect(() => parseAllowedAddress(text)).toThrow(/is not HOST:PORT or a range/);
  });

  test("is advised for a VPN's fake addresses", async () => {
    const resolve = (policy) => resolveAllowed({ host: 'site.example', port: 443 }, policy, async () => ['198.18.0.7']);
    await expect(resolve(policyOf())).rejects.toThrow(/VPN.*--allow-private 198.18.0.0\/15/);
    expect(await resolve(policyOf('198.18.0.0/15'))).toEqual(['198.18.0.7']);
  });
});

describe('a name that a proxy would resolve', () => {
  const unresolved = { allowUnresolved: true };

  test.each([
    ['site.example', ['93.184.216.34'], {}, /^passes$/],
    ['site.example', ['93.184.216.34', '10.1.1.1'], unresolved, /is a private address/],
    ['site.example', ['10.1.1.1'], { allowed: ['10.0.0.0/8'] }, /^passes$/],
    ['wiki.company.example', [], {}, /does not resolve.*--allow-unresolved/],
    ['wiki.company.example', [], { allowed: ['0.0.0.0/0'] }, /does not resolve/],
    ['wiki.company.example', [], { allowed: ['wiki.company.example:443'] }, /^passes$/],
    ['site.example', [], unresolved, /^passes$/],
    ['wiki', [], unresolved, /--allow-private wiki:443/],
    ['Wiki.Corp.', [], unresolved, /--allow-private wiki.corp:443/],
    ['db.internal', [], unresolved, /--allow-private/],
    ['wiki', [], { allowed: ['wiki:443'] }, /^passes$/],
  ])('%s at %j with %j: %s', async (host, addresses, { allowed = [], ...policy }, outcome) => {
    const resolve = async () => (addresses.length > 0 ? addresses : Promise.reject(new Error('ENOTFOUND')));
    const allowPrivate = allowed.map(parseAllowedAddress);
    const judging = requireAllowedByName({ host, port: 443 }, { ...policy, allowPrivate }, resolve);
    expect((await judging.catch(({ message }) => message)) ?? 'passes').toMatch(outcome);
  });
});
