import { expect, test } from 'vitest';
import { withScheme } from './request.ts';

test.each([
  ['127.0.0.1:8080', 'http://127.0.0.1:8080'],
  ['LocalHost:3000/shop?a=1', 'http://LocalHost:3000/shop?a=1'],
  ['[::1]:3000', 'http://[::1]:3000'],
  ['localhost.example.com', 'https://localhost.example.com'],
  ['127.0.0.1.example.com', 'https://127.0.0.1.example.com'],
  ['example.com:8443', 'https://example.com:8443'],
  ['https://localhost:8443', 'https://localhost:8443'],
])('the start page %s is sent as %s', (typed, sent) => {
  expect(withScheme(typed)).toBe(sent);
});
