import { once } from 'node:events';
import { pino } from 'pino';
import { describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { claim, noChromium, openSite, runtimeFor } from '../../../../test/support/pages.ts';

const PASSWORD = 'tr0ub4dor-horse';
/** Text this long is inserted in one command, and not key by key. */
const NOTE = 'a private note '.repeat(20);

/** Fills in a form while someone watches the frames, and returns what pino wrote. */
async function logOfSession(level) {
  const lines = [];
  const site = await openSite();
  const runtime = await runtimeFor([site], {
    logger: pino({ level, base: null }, { write: (line) => lines.push(line) }),
  });
  const session = await claim(runtime, { secrets: { PW: { value: PASSWORD } } });
  const frames = [];
  session.computer.onFrame((frame) => frames.push(frame));
  const form = '<input type="password" aria-label="Password"><textarea aria-label="Note"></textarea>';
  await session.go(`${site.add(form)}?private-query`);
  await session.fill('Password', '{{PW}}');
  await session.fill('Note', NOTE);
  await expect.poll(() => frames.length).toBeGreaterThan(0);
  // A session with secrets refuses CDP clients, so a second one sends the command that fails.
  const client = new WebSocket((await (await claim(runtime)).driver.openCdp()).url);
  await once(client, 'open');
  client.send(JSON.stringify({ id: 1, method: 'Target.getTargets', params: { filter: PASSWORD } }));
  await once(client, 'message');
  await runtime.close();
  return lines;
}

describe.skipIf(noChromium)('the CDP trace', () => {
  it('names commands and events at the debug level, without their contents or the frames', async () => {
    const lines = await logOfSession('debug');
    const entries = lines.map((line) => JSON.parse(line));
    const command = { level: 20, time: expect.any(Number), msg: 'CDP command', ms: expect.any(Number) };
    const cdpSession = expect.stringMatching(/^[0-9A-F]{32}$/);
    expect(entries).toContainEqual({ ...command, method: 'Input.dispatchKeyEvent', cdpSession });
    expect(entries).toContainEqual({ ...command, method: 'Input.insertText', cdpSession });
    expect(entries).toContainEqual({ ...command, method: 'Target.createTarget', cdpSession: 'browser' });
    expect(entries).toContainEqual({ ...command, method: 'Target.getTargets', cdpSession, errorCode: -32602 });
    expect(entries).toContainEqual(expect.objectContaining({ msg: 'CDP event', method: 'Page.frameNavigated' }));

    // A password is typed one key at a time, so the fields are checked as well as the text.
    const fields = new Set(entries.flatMap(Object.keys));
    expect([...fields].sort()).toEqual(['cdpSession', 'errorCode', 'level', 'method', 'ms', 'msg', 'time']);
    expect(lines.join('')).not.toMatch(/tr0ub|private|127\.0\.0\.1|screencastFrame/);
  });

  it('is silent at a higher level', async () => {
    expect(await logOfSession('info')).toEqual([]);
  });
});
