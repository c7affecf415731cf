import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compareValues } from './same-value.ts';

describe('compareValues', () => {
  it.each([
    ['2025550147', '(202) 555-0147'],
    ['2025550147', '+1 (202) 555-0147'],
    ['+1 202 555 0147', '(202) 555-0147'],
    ['202-555-0147', '2025550147'],
    ['4242424242424242', '4242 4242 4242 4242'],
    ['gb29nwbk6016', 'GB29 NWBK 6016'],
    ['1234.5', '$1,234.50'],
    ['1234', '1.234,00 €'],
    ['12', '12 kg'],
    ['1/2/2031', '01/02/2031'],
    ['02282031', '02/28/2031'],
    ['', '(___) ___-____'],
  ])('takes %j shown as %j for the same value', (typed, held) => {
    expect(compareValues(held, typed)).toBe('reformatted');
  });

  it.each([
    ['2025550147', '(025) 550-1472'],
    ['12025550147', '+1 (120) 255-5014'],
    ['1234', '12.34'],
    ['12', '$0.12'],
    ['1.5', '15'],
    ['-5', '5'],
    ['5', '-5'],
    ['24', '124'],
    ['150', '100'],
    ['02134', '2134'],
    ['1/2/2031', '12/20/31__'],
    ['2031-02-28', '20/31/0228'],
    ['ann@b.test', 'annbtest'],
    ['Ann Marie', 'AnnMarie'],
    ['café', 'cafe'],
    ['Ber', 'Berlin'],
    ['1,500', '500'],
  ])('does not take %j shown as %j', (typed, held) => {
    expect(compareValues(held, typed)).toMatch(/part|different|refused/);
  });

  it('never takes digits in another order', () => {
    const digits = fc.stringMatching(/^[1-9]{10}$/);
    const asPhone = (text) => text.replace(/(...)(...)/, '($1) $2-');
    const property = fc.property(digits, fc.integer({ min: 0, max: 9 }), (typed, turn) => {
      const turned = typed.slice(turn) + typed.slice(0, turn);
      expect(compareValues(asPhone(turned), typed)).toBe(turned === typed ? 'reformatted' : 'different');
    });
    fc.assert(property, { seed: 1 });
  });
});
