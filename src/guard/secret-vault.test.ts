import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { isCoveredBy } from './domain-match.ts';
import { SecretVault } from './secret-vault.ts';

const domains = ['*'];

function vaultOf(secrets) {
  const vault = new SecretVault();
  vault.add(Object.fromEntries(Object.entries(secrets).map(([name, each]) => [name, { domains, ...each }])));
  return vault;
}

const ENCODINGS = {
  plain: (text) => text,
  component: encodeURIComponent,
  uri: encodeURI,
  twice: (text) => encodeURIComponent(encodeURIComponent(text)),
  lowerHex: (text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()),
  form: (text) => new URLSearchParams({ v: text }).toString().slice(2),
  json: (text) => JSON.stringify(text).slice(1, -1),
  html: (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`),
  base64: (text) => Buffer.from(text).toString('base64'),
  hex: (text) => Buffer.from(text).toString('hex'),
};

describe('scrubbing', () => {
  it('finds any value in each encoding, and is done after one pass', () => {
    const value = fc
      .string({ unit: 'grapheme', minLength: 8, maxLength: 30 })
      .filter((text) => text.trim().length >= 8);
    const check = (given, encode) => {
      const secret = given.trim();
      const vault = vaultOf({ KEY: { value: secret } });
      const scrubbed = vault.scrub(`«${encode(secret)}»`);
      expect(scrubbed).toBe('«{{KEY}}»');
      expect(vault.scrub(scrubbed)).toBe(scrubbed);
    };
    fc.assert(fc.property(value, fc.constantFrom(...Object.values(ENCODINGS)), check), { seed: 1, numRuns: 120 });
  });

  it('finds a value inside basic authentication, in capitals, and at the largest size', () => {
    const long = 'line of a key\n'.repeat(585);
    const vault = vaultOf({ PW: { value: 'correct-horse-7' }, PEM: { value: long } });
    for (const user of ['a', 'ab', 'abc'])
      expect(vault.scrub(btoa(`${user}:correct-horse-7`))).toMatch(/^.{2,7}\{\{PW\}\}.{0,3}$/);
    expect(vault.scrub('CORRECT-HORSE-7')).toBe('{{PW}}');
    expect(vault.scrub(long.replaceAll('\n', ' '))).toBe('{{PEM}} ');
  });

  it('leaves nothing of values that overlap', () => {
    const vault = vaultOf({ A: { value: 'abcdefgh' }, B: { value: 'efghijkl' }, C: { value: 'abcdefgh-long' } });
    expect(vault.scrub('abcdefghijkl abcdefgh-long')).toBe('{{A}}{{B}} {{C}}');
  });

  it('does not damage refs, placeholders or words that merely contain a short value', () => {
    const vault = vaultOf({
      PIN: { value: '12' },
      REF: { value: 'e7' },
      NAME: { value: 'PIN' },
      WORD: { value: 'password' },
    });
    expect(vault.scrub('[e7] [e12] 3124 SPIN Password {{PIN}} pin=12&')).toBe(
      '[e7] [e12] 3124 SPIN Password {{PIN}} pin={{PIN}}&',
    );
  });

  it("keeps keys and fixed fields, except in a user's own output", () => {
    const vault = vaultOf({ S: { value: 'click' } });
    const event = {
      kind: 'click',
      action: { type: 'click', text: 'click' },
      click: 1,
      output: { type: 'click', list: ['click'] },
    };
    expect(vault.scrubDeep(event)).toEqual({
      ...event,
      action: { type: 'click', text: '{{S}}' },
      output: { type: '{{S}}', list: ['{{S}}'] },
    });
  });

  it('hides a value that cannot be typed, and one that was replaced', () => {
    const vault = vaultOf({ CODE: { value: 'first-value' } });
    vault.add({ CODE: { value: 'second-value', domains } });
    vault.hide('sk-model-key');
    expect(vault.scrub('first-value second-value sk-model-key')).toBe('{{CODE}} {{CODE}} [hidden]');
    expect(vault.names()).toEqual(['CODE']);
  });
});

describe('revealing', () => {
  it('fills a secret in only on its domains', () => {
    const vault = vaultOf({ PW: { value: '$&{{PW}}', domains: ['shop.example'] } });
    expect(vault.reveal('a {{PW}} {{other}}', 'www.shop.example')).toBe('a $&{{PW}} {{other}}');
    for (const host of ['evilshop.example', 'shop.example.evil.test', '']) {
      expect(() => vault.reveal('{{PW}}', host)).toThrow(/only on shop.example/);
    }
    expect(() => vault.reveal('{{TYPO}}', 'shop.example')).toThrow(/no secret named TYPO. Its secrets are PW/);
  });

  it("gives RFC 6238's codes from a seed or a URI, and scrubs both", () => {
    const seed = 'GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ';
    const spaced = seed.toLowerCase().replace(/.{4}/g, '$& ');
    const vault = vaultOf({ A: { totp: spaced }, B: { totp: `otpauth://totp/x?secret=${seed}&digits=8` } });
    expect(vault.reveal('{{A}} {{B}}', 'any.example', 59_000)).toBe('287082 94287082');
    expect(vault.scrub(`287082 ${seed}`)).toMatch(/^\{\{A\}\} \{\{[AB]\}\}$/);
  });

  it('refuses a secret that names no site', () => {
    expect(() => new SecretVault().add({ PW: { value: 'no-home' } })).toThrow(/^secrets.PW.domains/);
  });

  it('refuses a bad seed without quoting it, and adds nothing', () => {
    const vault = new SecretVault();
    expect(() => vault.add({ OK: { value: 'fine', domains }, OTP: { totp: 'not base32 !!', domains } })).toThrow(
      /^secrets.OTP.totp: must be a base32/,
    );
    expect(vault.names()).toEqual([]);
  });
});

it('matches domains whatever their case, script or final dot', () => {
  expect(isCoveredBy('WWW.xn--bcher-kva.example.', ['bücher.example'])).toBe(true);
  expect(isCoveredBy('::1', ['[0:0:0:0:0:0:0:1]'])).toBe(true);
  expect([isCoveredBy('a.example', ['*.a.example']), isCoveredBy('b.a.example', ['*.a.example'])]).toEqual([
    false,
    true,
  ]);
});

it.each([
  ['a card number in groups', '4242424242424242', 'Preview 4242 4242 4242 4242.'],
  ['a number given in groups, and echoed in others', 'gb29 nwbk-6016', 'Preview GB29NW BK6016.'],
  ['one character to a box', 'Zq9 hunter&77', 'Preview Z q 9 h u n t e r & 7 7.'],
  ["a download's name", 'Zq9:hunter/77?', 'Preview Zq9_hunter_77_.'],
  ['Latin-1 in base64', 'Zq9 Sécret/77', `Preview ${btoa('Zq9 Sécret/77')}.`],
])('%s is scrubbed', (_title, value, echo) => {
  const vault = new SecretVault();
  vault.add({ IT: { value, domains } });
  expect(vault.scrub(echo)).toBe('Preview {{IT}}.');
});
