import { expect, test } from 'vitest';
import { COMMANDS } from './commands.ts';
import { createInvocation } from './invocation.ts';

const invoke = (typed, env) => createInvocation(COMMANDS['run [task]'], [], typed, env);

test('a flag wins over its variable, and an empty variable is unset', () => {
  const env = {
    AGENT_COMPUTER_PORT: '1',
    AGENT_COMPUTER_WARM: ' ',
    AGENT_COMPUTER_S3_ENDPOINT: 'http://s3.test',
    AGENT_COMPUTER_ALLOW_DOMAIN: 'a.test, b.test',
    AGENT_COMPUTER_JSON: 'no',
  };
  const { readSettings, ...invocation } = invoke({ port: '2', url: 'a.test' }, env);
  expect(readSettings()).toMatchObject({ port: 2, warm: 1, s3Endpoint: 'http://s3.test' });
  expect(invocation).toMatchObject({
    options: { url: 'a.test' },
    switches: { json: false },
    lists: { allowDomain: ['a.test', 'b.test'] },
    typedSettings: ['port'],
  });
});

test('a bad setting is called what the user called it', () => {
  expect(invoke({ retentionHours: 'x' }, {}).readSettings).toThrow(/^--retention-hours must be a whole number/);
  expect(invoke({}, { AGENT_COMPUTER_RETENTION_HOURS: 'x' }).readSettings).toThrow(
    /^AGENT_COMPUTER_RETENTION_HOURS must/,
  );
  expect(invoke({ chromium: 'chrome' }, { AGENT_COMPUTER_STEEL_URL: 'http://steel.test' }).readSettings).toThrow(
    '--chromium and AGENT_COMPUTER_STEEL_URL each name a browser',
  );
});
