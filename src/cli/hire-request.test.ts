import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../test/support/scratch.ts';
import { HireRequest } from '../protocol/hire.ts';
import { COMMANDS } from './commands.ts';
import { HIRE_FLAGS, START_FLAGS } from './hire-flags.ts';
import { readHireRequest } from './hire-request.ts';
import { createInvocation } from './invocation.ts';

const FLAGS = { ...HIRE_FLAGS, ...START_FLAGS };
const folder = scratchFolder();
const secret = `whsec_${'A'.repeat(32)}`;

function file(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const read = (typed) => readHireRequest(createInvocation({ flags: FLAGS, settings: {} }, ['Look'], typed, {}));
const pem = (label) => `-----BEGIN ${label}-----\nAAAA\n-----END ${label}-----\n`;

test('every field of a hire has a flag, and every flag fills a field as the API takes it', async () => {
  const values = {
    url: 'example.com',
    playbook: file('playbook.yaml', 'steps: []'),
    param: ['item=a=b'],
    file: [file('notes.txt', 'Hello')],
    allowDomain: ['example.com'],
    denyDomain: ['ads.example.com'],
    profile: 'shop',
    secretsFile: file('secrets.yaml', 'PIN: { value: abcd }'),
    secret: ['TOKEN'],
    clientCert: [file('client.pem', pem('CERTIFICATE') + pem('PRIVATE KEY'))],
    clientCertOrigin: ['https://example.com'],
    clientCertPassphraseFile: file('passphrase', 'open\n'),
    brain: 'Default',
    agent: 'default',
    room: 'room_1',
    maxSpend: '$1.50',
    maxPrice: '$0.02',
    maxPriceThree: '5',
    maxDuration: '60',
    tier: 'Desktop',
    outputSchema: file('schema.json', '{"type": "object"}'),
    useModel: 'openai/some-model',
    useModelKeyFile: file('key', 'sk-1\n'),
    useModelUrl: 'https://models.example.com',
    maxSteps: '5',
    idleTimeout: '30',
    queueTimeout: '0',
    payWith: 'wallet',
    asset: 'usdc',
    network: 'eip155:8453',
    prepayMinutes: '2',
    visibility: 'public',
    record: 'off',
    webhook: 'https://example.com/hooks',
    webhookSecretFile: file('webhook', `${secret}\n`),
    proxy: 'http://proxy.example.com:8080',
    viewport: '800x600@1.5',
    device: 'phone',
    userAgent: 'Tester',
    geolocation: '-33.9, 151.2, 50',
    permission: ['notifications'],
    locale: 'en-GB',
    timeZone: 'Europe/Paris',
  };
  const typed = Object.fromEntries(Object.entries(FLAGS).map(([key, flag]) => [key, flag.value ? values[key] : true]));
  expect(Object.keys(typed).filter((key) => typed[key] === undefined)).toEqual([]);
  const { files, ...request } = await read(typed);

  expect(files).toHaveLength(1);
  for (const [field, schema] of Object.entries(HireRequest.shape).filter(([field]) => field !== 'files')) {
    expect(request[field], field).toBeDefined();
    expect(schema.safeParse(request[field]).error, field).toBeUndefined();
  }
  expect(request).toMatchObject({
    model: { id: 'openai/some-model', apiKey: 'sk-1', baseUrl: 'https://models.example.com' },
    record: false,
    webhook: { url: 'https://example.com/hooks', secret },
    viewport: { width: 800, height: 600, scale: 1.5 },
    geolocation: { latitude: -33.9, longitude: 151.2, accuracy: 50 },
  });
});

test("no command's flag has the name of one of its server settings", () => {
  for (const [usage, { flags = {}, settings = {} }] of Object.entries(COMMANDS))
    expect(
      Object.keys(flags).filter((key) => key in settings),
      usage,
    ).toEqual([]);
});

test.each([
  [{ viewport: 'large' }, '--viewport must be a size'],
  [{ geolocation: '48,86,2,35' }, '--geolocation must be a latitude'],
  [{ geolocation: '48.86,' }, '--geolocation must be a latitude'],
  [{ maxSteps: '1e3' }, '--max-steps must be a whole number'],
  [{ record: 'maybe' }, '--record must be on or off'],
  [{ webhook: 'https://example.com' }, 'needs both --webhook and --webhook-secret-file'],
  [{ useModelUrl: 'https://example.com' }, 'needs both --use-model and --use-model-key-file'],
  [{ outputSchema: file('broken.json', '{') }, 'it is not JSON'],
])('%j is refused by its flag', (typed, message) => expect(read(typed)).rejects.toThrow(message));
