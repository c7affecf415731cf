import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROVIDERS } from '../../brain/model/providers/providers.ts';
import { flagName } from './setting.ts';
import { KNOWN_VARIABLES, parseSettings, SETTINGS } from './settings.ts';
import { withDatabase } from './storage.ts';

const manual = readFileSync(new URL('../../../docs/self-hosting.md', import.meta.url), 'utf8');
const tableAfter = (header) => manual.slice(manual.indexOf(header)).split('\n\n')[0];

test("the manual's table has every setting, and no other", () => {
  const listed = tableAfter('| Topic | Flags |').match(/(?<=`)--[^`]+/g);
  expect(listed.sort()).toEqual(Object.keys(SETTINGS).map(flagName).sort());
});

test(".env may give the manual's secrets and every provider's variables", () => {
  const documented = tableAfter('| Variable | |').match(/(?<=`)[A-Z_]+(?=`)/g);
  const ofProviders = PROVIDERS.flatMap(({ keyVariables, urlVariable = [] }) => keyVariables.concat(urlVariable));
  const isKnown = (name) => KNOWN_VARIABLES.some((pattern) => pattern.test(name));
  expect([...documented, ...ofProviders, 'NODE_OPTIONS'].filter((name) => !isKnown(name))).toEqual(['NODE_OPTIONS']);
});

test('a setting that is left out has its default', () => {
  expect(parseSettings({})).toMatchObject({
    port: 4020,
    dataDir: join(homedir(), '.agent-computer'),
    price: '0.02',
    demoShop: true,
    allowUnjailed: false,
    allowPrivate: [],
    publicUrl: undefined,
  });
});

test.each([
  ['port', '0', 0],
  ['port', 80, 80],
  ['price', '$.5', '0.5'],
  ['price', 0, '0'],
  ['demoShop', 'OFF', false],
  ['demoShop', false, false],
  ['desktop', 'VM', 'vm'],
  ['logRetentionDays', '0.5', 0.5],
  ['allowOrigin', ['https://A.example:443/'], ['https://a.example']],
  ['store', 's3://bucket/a', 's3://bucket/a'],
  ['store', '~/files', join(homedir(), 'files')],
  ['webrtcPorts', '50000-50010', [50_000, 50_010]],
  ['remoteCdp', 'wss://user:key@browser.example', 'wss://user:key@browser.example'],
])('%s reads %j', (key, given, value) => {
  expect(parseSettings({ [key]: given })[key]).toEqual(value);
});

test.each([
  ['port', 65_536],
  ['port', ''],
  ['port', 1.5],
  ['price', '1,5'],
  ['dataDir', null],
  ['dataDir', ''],
  ['demoShop', 'maybe'],
  ['logRetentionDays', 0],
  ['publicUrl', 'https://a.example/path'],
  ['modelBaseUrl', 'localhost:8000'],
  ['allowPrivate', '127.0.0.1:80'],
  ['turnUrl', ['stun:a.example']],
  ['webrtcPorts', '80-90'],
  ['webrtcAddress', 'a.example'],
  ['identityRegistry', '0x12'],
  ['remoteCdp', 'https://user:key@browser.example'],
  ['steelUrl', 'wss://browser.example'],
])('%s refuses %j, by its name in code', (key, given) => {
  expect(() => parseSettings({ [key]: given })).toThrow(new RegExp(`^${key} must be `));
});

test('an option that is not a setting is refused', () => {
  expect(() => parseSettings({ retentionHour: 1 })).toThrow('retentionHour is not a setting.');
});

test.each(['AGENT_COMPUTER_DATABASE_URL', 'DATABASE_URL'])('a bad %s is named', async (variable) => {
  const open = (url) => withDatabase(parseSettings({ env: { [variable]: url } }), async () => {});
  await expect(open('mysql://db')).rejects.toThrow(new RegExp(`^${variable} must begin with postgres://`));
  await expect(open('postgres://db:no-port/books')).rejects.toThrow(`: check ${variable}.`);
});
