import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { installCua, startCua } from './support/cua.ts';
import { openInput } from './support/input-socket.ts';
import { startModelServer } from './support/model-server.ts';
import { skipWithout } from './support/programs.ts';
import { noBrowser, runCli, serve, watch } from './support/server.ts';

const hasDesktop = ['Xvfb', 'openbox', 'mousepad', 'xrandr', 'xclip'].every(
  (program) => spawnSync('which', [program]).status === 0,
);
const skipped = noBrowser || skipWithout('Xvfb, openbox, mousepad, xrandr and xclip', hasDesktop);
const python = skipped ? undefined : await installCua();

describe.skipIf(skipped || skipWithout("cua's computer-server", python))('a desktop from a real cua server', () => {
  let cua;
  let server;
  let model;
  let script = [];

  beforeAll(async () => {
    model = await startModelServer(() => ({ text: `Thought: Next.\nAction: ${script.shift()}` }));
    cua = await startCua(python);
    const brain = ['--model', 'openai-compatible/ui-tars', '--model-base-url', model.baseUrl];
    server = await serve(['--price', '0', '--desktop', 'cua', '--cua-url', cua.url, ...brain]);
    return model.close;
  }, 180_000);

  const saved = () => readFileSync(cua.file, 'utf8');

  test('a caller and a person type into a real editor, and the receipt says what was not guaranteed', async () => {
    const session = await server.hire({ tier: 'desktop', secrets: { CODE: { value: 'plum-9931', domains: ['*'] } } });
    expect(session.screen).toEqual({ width: 1024, height: 640 });
    expect((await server.api.post('/api/sessions', { tier: 'desktop' })).body.error).toBe('at_capacity');
    const stream = await watch(session.streamUrl);
    await expect.poll(async () => (await session.get('/observation')).body.title).toContain('note.txt');

    const text = 'Total: 38, "quoted" é 你好 {{CODE}}\n';
    for (const action of [
      { type: 'click', x: 512, y: 320 },
      { type: 'type', text },
      { type: 'press', keys: 'Control+S' },
    ]) {
      expect((await session.act(action)).status).toBe(200);
    }
    await expect.poll(saved).toBe(text.replace('{{CODE}}', 'plum-9931'));
    await expect.poll(() => new Set(stream.frame.map(({ data }) => data)).size).toBeGreaterThan(1);
    expect((await session.act({ type: 'click', ref: 'e1' })).body.message).toContain('x and y');

    const person = await openInput(server.url, session.id, { token: session.token });
    await person.take();
    expect((await session.act({ type: 'type', text: 'agent' })).body.error).toBe('control_held');
    person.type('hi');
    person.send({ type: 'key', down: true, key: 'Shift' });
    person.key('Home');
    person.send({ type: 'key', down: false, key: 'Shift' }, { type: 'copy' });
    expect((await person.next('clipboard')).text).toBe('hi');
    person.key('End');
    person.send({ type: 'key', down: true, key: 'Control' });
    await person.release();
    await session.act({ type: 'type', text: '!' });
    await session.act({ type: 'press', keys: 'Control+S' });
    await expect.poll(saved).toMatch(/\nhi!$/);

    // A click with Shift selects from the start of the text to its end, and the key is let go afterwards.
    await session.act({ type: 'press', keys: 'Control+Home' });
    await session.act({ type: 'click', x: 512, y: 320, modifiers: ['Shift'] });
    await session.act({ type: 'type', text: 'all' });
    await session.act({ type: 'press', keys: 'Control+S' });
    await expect.poll(saved).toBe('all');

    const { receipt } = await session.stop();
    expect(receipt).toMatchObject({
      tier: 'desktop',
      isolation: 'remote',
      lostGuarantees: expect.arrayContaining(['jail']),
    });
    expect(JSON.stringify(await session.events())).not.toContain('plum-9931');
  });

  test('a scripted UI-TARS model works it from pictures', async () => {
    script = [
      "click(point='<point>518 322</point>')",
      "hotkey(key='ctrl a')",
      "type(content='By UI-TARS')",
      "hotkey(key='ctrl s')",
      "finished(content='Saved.')",
    ];
    const session = await server.hire({ tier: 'desktop', brain: 'ui-tars-1.5', task: 'Replace the note' });
    expect((await session.ended()).result).toMatchObject({ status: 'succeeded', summary: 'Saved.' });
    await expect.poll(saved).toBe('By UI-TARS');
  });

  test('what it cannot honour is refused, and a server that dies ends the session', async () => {
    expect(
      (await server.api.post('/api/sessions', { tier: 'desktop', allowDomains: ['a.test'] })).body.detail.field,
    ).toBe('allowDomains');
    const withProfile = await server.api.post('/api/sessions', { tier: 'desktop', profile: 'work', saveProfile: true });
    expect(withProfile.body.detail.field).toBe('profile');
    const exposed = await runCli([
      'serve',
      '--port',
      '0',
      '--price',
      '0',
      '--desktop',
      'cua',
      '--cua-url',
      cua.url,
      '--public-url',
      'https://a.test',
    ]);
    expect(exposed.stderr).toContain('--allow-unjailed');

    const session = await server.hire({ tier: 'desktop' });
    cua.kill();
    expect((await session.ended()).endReason).toBe('computer_lost');
    expect((await server.api.post('/api/sessions', { tier: 'desktop' })).body.error).toBe('start_failed');
  });
});
