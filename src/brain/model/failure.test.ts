import fc from 'fast-check';
import { expect, it } from 'vitest';
import { classifyFailure } from './failure.ts';
import { readProviderWords } from './provider-words.ts';

function classify(statusCode, body, responseHeaders = {}) {
  const responseBody = typeof body === 'string' ? body : JSON.stringify(body);
  return classifyFailure(Object.assign(new Error('Status text'), { statusCode, responseBody, responseHeaders }), 0);
}
const saying = (message) => ({ error: { message } });
const quota = (quotaId) => ({
  error: { message: 'You exceeded your quota', details: [{ violations: [{ quotaId }] }, { retryDelay: '20s' }] },
});

it.each([
  [429, quota('GenerateRequestsPerDayPerProjectPerModel-FreeTier'), { kind: 'final' }],
  [429, quota('GenerateRequestsPerMinutePerProjectPerModel-FreeTier'), { kind: 'overloaded', retryAfterMs: 20_000 }],
  [429, { message: 'Too many tokens, please wait before trying again.' }, { kind: 'overloaded' }],
  [500, saying('image input is not supported - hint: provide the mmproj'), { kind: 'rejected', blames: 'pictures' }],
  [500, { error: 'this model is missing data required for image input' }, { kind: 'rejected', blames: 'pictures' }],
  [503, saying('The multimodal backend is busy'), { kind: 'overloaded' }],
  [400, { error: 'the input length exceeds the context length' }, { kind: 'too_long' }],
  [400, { message: 'Input is too long for requested model.' }, { kind: 'too_long' }],
  [400, saying('Your credit balance is too low to access the Anthropic API.'), { kind: 'final' }],
  [404, saying('No endpoints found that support tool use.'), { kind: 'final' }],
  [502, '<html><title>Bad gateway</title><body>...', { kind: 'overloaded', reason: 'HTTP 502: Bad gateway' }],
  [400, '', { kind: 'rejected', reason: 'HTTP 400: Status text' }],
  [
    422,
    { detail: [{ loc: ['body', 0], msg: 'Not permitted', input: 'x' }] },
    { reason: 'HTTP 422: body.0: Not permitted' },
  ],
  [403, saying('Country not supported'), { reason: 'the provider refused access (HTTP 403: Country not supported)' }],
  [
    401,
    saying('Wrong key: sk-ab***yz or sk-...wxyz'),
    { reason: expect.stringContaining('Wrong key: [key] or [key])') },
  ],
])('knows a %i with %j', (status, body, failure) => {
  expect(classify(status, body)).toMatchObject(failure);
});

it('waits for a daily limit that comes back by the second', () => {
  const failure = classify(429, saying('Limit reached on tokens per day (TPD)'), { 'retry-after': '9' });
  expect(failure).toMatchObject({ kind: 'overloaded', retryAfterMs: 9000 });
});

it('finds the words however they are wrapped, and takes any body', () => {
  const wraps = [(error) => ({ error }), (message) => ({ message }), (inner) => [inner]];
  const wrapped = fc.property(fc.array(fc.constantFrom(...wraps), { minLength: 1, maxLength: 3 }), (chosen) => {
    const raw = JSON.stringify(chosen.reduce((inner, wrap) => wrap(inner), 'No such\nmodel'));
    expect(readProviderWords(raw)).toBe('No such model');
    expect(readProviderWords(JSON.stringify({ error: { message: 'Failed', metadata: { raw } } }))).toBe(
      'No such model',
    );
  });
  fc.assert(wrapped, { seed: 1 });
  const anything = fc.property(fc.oneof(fc.json(), fc.string()), fc.integer({ min: 200, max: 599 }), (body, status) => {
    expect(classify(status, body).reason).not.toBe('');
  });
  fc.assert(anything, { seed: 1 });
});
