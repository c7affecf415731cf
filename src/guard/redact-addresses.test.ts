import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isRedacted, redactAddresses, redactAddressesDeep } from './redact-addresses.ts';

const RUNS = { seed: 11, numRuns: 500 };

test.each([
  ['https://ada:p@ss@shop.test/a', 'https://[redacted]@shop.test/a'],
  ['Open ada:pw@shop.test:8080', 'Open [redacted]@shop.test:8080'],
  ['https://ada:{{PASSWORD}}@shop.test', 'https://[redacted]:{{PASSWORD}}@shop.test'],
  ['Opened https://a.test/cb?state=1&code=4/0Ab.', 'Opened https://a.test/cb?state=1&code=[redacted].'],
  ['"/cb#access_token=abc&token_type=bearer"', '"/cb#access_token=[redacted]&token_type=bearer"'],
  ['a.test/#/reset?user%5Bpassword%5D=abc', 'a.test/#/reset?user%5Bpassword%5D=[redacted]'],
  ['a.test/cart;jsessionid=A1', 'a.test/cart;jsessionid=[redacted]'],
  ['a.test/?next=/b?token=abc&x=1', 'a.test/?next=/b?token=[redacted]&x=1'],
  ['a.test/?next=%2Fb%3Ftoken%3Dabc&x=1', 'a.test/?next=[redacted]&x=1'],
  ['a.test/f?X-Amz-Signature=ab&key=0123456789abcdef', 'a.test/f?X-Amz-Signature=[redacted]&key=[redacted]'],
  ['a.test/?ticket=ST-1-aA5Y&key=k1&sid=918273', 'a.test/?ticket=[redacted]&key=[redacted]&sid=[redacted]'],
  ['a.test/?ticket=4711&key=PROJ-12&pin=4711', 'a.test/?ticket=4711&key=PROJ-12&pin=[redacted]'],
  ['a.test/?license_key=a&invite-code=b&PIN=1', 'a.test/?license_key=[redacted]&invite-code=[redacted]&PIN=[redacted]'],
  ['a.test/?filters=token%3Dabc&x=1', 'a.test/?filters=[redacted]&x=1'],
  ['a.test/magic/eyJhbGciOiJub25lIn0.e30.c2ln/go', 'a.test/magic/[redacted]/go'],
])('%s becomes %s', (text, expected) => {
  expect(redactAddresses(text)).toBe(expected);
  expect(isRedacted(expected)).toBe(true);
});

test.each([
  'https://a.test/search?q=token&zip_code=10115&sortKey=price&pageToken=abc#code',
  'https://a.test/@ada?mail=ada@b.test',
  'https://{{USER}}:{{PASSWORD}}@a.test/?token={{TOKEN}}&code=',
  'Email:ada@b.test, or mailto:ada@b.test. The code=5 is no address.',
])('%s is left alone', (text) => {
  expect(redactAddresses(text)).toBe(text);
});

test('a credential never survives, wherever its address stands', () => {
  const secret = fc.string({ unit: 'grapheme' }).map((text) => `S3CR${encodeURIComponent(text)}S3CR`);
  const name = fc.constantFrom('code', 'token', 'access_token', 'id_token', 'refreshToken', 'API-KEY', 'password');
  const address = fc
    .tuple(fc.domain(), fc.webPath(), name, secret)
    .chain(([host, path, key, value]) =>
      fc.constantFrom(
        `https://${value}:${value}@${host}${path}`,
        `https://${host}${path}?a=1&${key}=${value}&b=2`,
        `${host}${path}#${key}=${value}`,
        `https://${host}/?next=${encodeURIComponent(`https://${host}${path}?${key}=${value}`)}`,
      ),
    );
  fc.assert(
    fc.property(fc.string(), address, fc.string(), (before, url, after) => {
      expect(redactAddresses(`${before} ${url} ${after}`)).not.toContain('S3CR');
    }),
    RUNS,
  );
});

test('redacting twice changes nothing more', () => {
  const piece = fc.constantFrom(...'https:// a.test / ? & # = : @ . %3F %3D code next x {{A}}'.split(' '), ' ');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), (pieces) => {
      const once = redactAddresses(pieces.join(''));
      expect(redactAddresses(once)).toBe(once);
    }),
    RUNS,
  );
});

test.each(['a', '://', 'a:', '?a=', '?code=.', '=eyJ', '?a=%25', "'a:", '(a:@a'])(
  'a megabyte of %s is read',
  (unit) => {
    expect(redactAddresses(`${unit.repeat(1_000_000 / unit.length)} /?token=S3CR`)).not.toContain('S3CR');
  },
);

test('every string of an event is redacted, in a copy', () => {
  const event = { ok: true, point: null, action: { url: '/?code=1' }, notes: ['See /?token=2'] };
  expect(redactAddressesDeep(event)).toEqual({
    ...event,
    action: { url: '/?code=[redacted]' },
    notes: ['See /?token=[redacted]'],
  });
  expect(event.action.url).toBe('/?code=1');
});
