import { expect, test } from 'vitest';
import { judgeRow } from './judge-row.ts';

const failed = (failure?) => ({ status: 'failed', failure });

test.each([
  ['confirmed', { result: { status: 'succeeded' }, hasSubmitted: true, wasInterrupted: true }, 'succeeded'],
  ['refused', { result: failed({ delivered: false }), hasSubmitted: true }, 'failed'],
  ['submitted and not confirmed', { result: failed({ delivered: true }), hasSubmitted: true }, 'unknown'],
  ['entered in part', { result: failed({ delivered: false, committed: true }), hasSubmitted: true }, 'unknown'],
  ['cut off before its submit', { wasInterrupted: true }, 'waiting'],
  ['cut off after its submit', { hasSubmitted: true, wasInterrupted: true }, 'unknown'],
  [
    'cut off after a link that seemed only to lead on',
    { result: failed({ delivered: false }), hasSubmitted: true, wasInterrupted: true },
    'unknown',
  ],
  ['given up by a model that clicked', { result: failed(), hasSubmitted: true }, 'unknown'],
  ['said by a model not to be entered', { result: failed(), hasSubmitted: true, isKnownUnentered: true }, 'failed'],
])('a row that was %s', (_, facts, state) => {
  expect(judgeRow(facts)).toBe(state);
});
