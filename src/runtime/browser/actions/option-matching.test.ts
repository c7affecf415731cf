import { describe, expect, it } from 'vitest';
import { requireOption } from './option-matching.ts';

const pick = (wanted, ...labels) =>
  requireOption(
    'The list',
    labels.map((label, id) => ({ id, label })),
    wanted,
    (text) => text,
  ).label;

describe('a part of a label', () => {
  it.each([
    ['Active', 'Inactive'],
    ['Male', 'Female'],
    ['Can', "Can't come"],
    ['gültig', 'Ungültig'],
    ['10 kg', '110 kg'],
    ['5', '1.5'],
    ['5', '-5'],
    ['Room 1', 'Room 1A'],
    ['Active', 'Not active'],
    ['Active', 'No longer active'],
    ['Smoking', 'Non-smoking'],
    ['Gluten', 'Gluten-free'],
    ['send', "Don't send"],
    ['Shipping', 'Shipping not required'],
    ['aktiv', 'Nicht aktiv'],
    ['表示', '非表示'],
  ])('%s does not choose %s', (wanted, label) => {
    expect(() => pick(wanted, label, 'Paused')).toThrow(`has no option "${wanted}"`);
  });

  it.each([
    ['active', 'Inactive or active'],
    ['not active', 'Not active (3)'],
    ['5', 'Room No. 5'],
    ['+49', 'Germany (+49)'],
    ['Norway', 'Norway, Oslo'],
    ['東京', '東京都'],
  ])('%s chooses %s', (wanted, label) => {
    expect(pick(wanted, 'Inactive', label)).toBe(label);
  });
});
