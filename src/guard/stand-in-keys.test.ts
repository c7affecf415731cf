import { expect, test } from 'vitest';
import { isOrdinaryText, isStandInKey } from './stand-in-keys.ts';

test.each(['none', 'ollama', 'EMPTY', 'not-needed', 'lm-studio', 'sk-no-key-required', 'n/a', 'sk-xxx', '1234'])(
  '%s only stands in for a key',
  (key) => expect(isStandInKey(key)).toBe(true),
);

test('any one plain word is left alone on pages, and still kept out of a provider’s errors', () => {
  expect([isOrdinaryText('Banana'), isStandInKey('Banana')]).toEqual([true, false]);
});

test.each(['sk-ant-api03-Zk3vQ', 'token-abc123', 'hunter22', 'correct-horse-battery', 'qHzXwpLmNrTe', 'sk-model-key'])(
  '%s is a key',
  (key) => expect(isOrdinaryText(key)).toBe(false),
);
