import { expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../../../test/support/authority.ts';
import { startMailServer } from '../../../test/support/mail.ts';
import { silentLogger } from '../../base/logger.ts';
import { openMail } from './mail.ts';

const MAIL = { to: 'ops@example.test', subject: 'Hello', text: 'Hello' };
const open = (env, authorities = []) => openMail({ env, mailFrom: 'agents@agents.test' }, authorities, silentLogger);

test('over TLS, mail goes only to a server that is trusted', async () => {
  const authority = await createAuthority();
  const server = await startMailServer(await authority.forSite());
  onTestFinished(server.close);
  expect((await open(server.env)(MAIL)).problem).toContain('could not be reached');
  expect(await open(server.env, [authority.cert])(MAIL)).toEqual({ problem: null });
  expect(server.sentTo(MAIL.to)).toHaveLength(1);
});

test("a wrong password is the operator's to mend, so that message is tried again", async () => {
  const server = await startMailServer();
  onTestFinished(server.close);
  const env = { AGENT_COMPUTER_SMTP_URL: server.env.AGENT_COMPUTER_SMTP_URL.replace('p%40ss', 'wrong') };
  expect(await open(env)(MAIL)).toEqual({ problem: "The operator's mail server answered 535.", isFinal: false });
  expect(await open(server.env)({ ...MAIL, to: 'gone@example.test' })).toMatchObject({ isFinal: true });
});

test.each([undefined, 'mail.example.test', 'https://mail.example.test', 'smtp://u:100%@host', 'smtp://u:%ff@host'])(
  'the URL %s is refused at the start, and not quoted',
  (url) =>
    expect(() => open({ AGENT_COMPUTER_SMTP_URL: url })).toThrow(/AGENT_COMPUTER_SMTP_URL (must be smtp|and --mail)/),
);
