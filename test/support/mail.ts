import { once } from 'node:events';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';

/** An SMTP server on loopback that wants a password, and refuses any mailbox named "gone". `tls` is `{cert, key}`. */
export async function startMailServer(tls?) {
  const inbox = [];
  const server = new SMTPServer({
    ...(tls && { secure: true, ...tls }),
    allowInsecureAuth: true,
    disabledCommands: ['STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth: ({ username, password }, _, done) =>
      username === 'agents' && password === 'p@ss' ? done(null, { user: username }) : done(new Error('Wrong login')),
    onRcptTo: ({ address }, _, done) => done(address.startsWith('gone@') ? new Error('No such user') : undefined),
    async onData(stream, { envelope }, done) {
      const { subject, text, html, headers } = await simpleParser(stream);
      inbox.push({ to: envelope.rcptTo.map(({ address }) => address).join(), subject, text, html, headers });
      done();
    },
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    flags: ['--mail-from', 'agents@agents.test'],
    env: {
      AGENT_COMPUTER_SMTP_URL: `${tls ? 'smtps' : 'smtp'}://agents:p%40ss@127.0.0.1:${server.server.address().port}`,
    },
    sentTo: (address) => inbox.filter(({ to }) => to === address),
    codeFor: (address) => /^[0-9a-f-]{19}$/m.exec(inbox.findLast(({ to }) => to === address).text)[0],
    close: () => new Promise((resolve) => server.close(resolve)),
  };
}
