import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { SUPPORTED } from '../src/brain/strategies/engine/installed.ts';
import { noChains } from './support/chains.ts';
import { descendantsOf, stillRunning } from './support/descendants.ts';
import { installEngine, SCRIPTS, toolsOf } from './support/engines.ts';
import { listen } from './support/loopback.ts';
import { startModelServer } from './support/model-server.ts';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { ADD_ONE, startSmallSite } from './support/small-site.ts';

const NAMES = ['stagehand', 'browser-use'];
const KEY = 'operator-key-71';
const COUNT = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
const PATIENTLY = { timeout: 90_000 };
const INSTALL_MS = 600_000;

// Not awaited here, so that the first tests run while the slower install goes on.
const installs = noBrowser ? [] : NAMES.map(installEngine);

/** A reply that waits until the test lets it go. */
function held(reply) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const hold = {
    isReached: false,
    release,
    async reply(request) {
      hold.isReached = true;
      await released;
      return typeof reply === 'function' ? reply(request) : reply;
    },
    reached: () => expect.poll(() => hold.isReached, PATIENTLY).toBe(true),
  };
  return hold;
}

/** Its button asks first, and then downloads a file. */
function askingPage(request, response) {
  if (request.url === '/report') return response.setHeader('content-disposition', 'attachment').end('A report');
  if (request.url === '/login')
    return response.setHeader('content-type', 'text/html').end('<input type="password" aria-label="Password">');
  const button = `<button onclick="if (confirm('Sure?')) location = '/report'">Add one</button>`;
  response.setHeader('content-type', 'text/html').end(button);
}

describe.skipIf(noBrowser || noChains)('a hire that no engine can serve', () => {
  test('is refused before any payment is taken, with what to do', async () => {
    const folder = scratchFolder();
    const server = await serve(['--warm', '0', '--stagehand-dir', folder, '--browser-use-dir', folder]);
    const model = { id: 'openai-compatible/unused', apiKey: 'unused-key', baseUrl: server.url };
    async function refusal(request) {
      const { body } = await server.api.post('/api/sessions', { brain: 'stagehand', task: 'Go.', model, ...request });
      return `${body.error}: ${body.message}`;
    }

    expect(await refusal({})).toMatch(/^program_missing: .*npm install --prefix DIR @browserbasehq\/stagehand@3/);
    expect(await refusal({ brain: 'browser-use' })).toMatch(/^program_missing: .*pip install browser-use==0/);
    expect(await refusal({ brain: 'other' })).toMatch(/^invalid_request: .*browser-use/);
    expect(await refusal({ task: undefined, model: undefined })).toMatch(/^no_model/);
    expect(await refusal({ playbook: [ADD_ONE] })).toMatch(/^invalid_request: .*playbook/);
    const secrets = { PIN: { value: 'pin-s3cret', domains: ['127.0.0.1'] } };
    expect(await refusal({ secrets })).toMatch(/^invalid_request: .*secrets/);

    const installed = join(folder, 'node_modules/@browserbasehq/stagehand');
    const install = (version) =>
      writeFileSync(join(installed, 'package.json'), JSON.stringify({ version, main: 'missing.js' }));
    mkdirSync(installed, { recursive: true });
    install('4.0.0');
    expect(await refusal({})).toMatch(/^program_missing: .*4\.0\.0 is not a supported version/);
    install(SUPPORTED.stagehand.tested);
    const broken = await (await server.hire({ brain: 'stagehand', task: 'Go.', model })).ended();
    expect(broken).toMatchObject({ endReason: 'brain_failed', result: { status: 'failed', steps: 0 } });
    expect(broken.result.summary).toContain("Cannot find module 'missing.js'");
    await server.stop();
  });
});

for (const [index, brain] of NAMES.entries()) {
  describe.skipIf(noBrowser)(brain, () => {
    const say = SCRIPTS[brain];
    let site;
    let asking;
    let model;
    let server;
    let script = [];

    beforeAll(async () => {
      const folder = await installs[index];
      if (skipWithout(brain, folder)) return;
      site = await startSmallSite();
      asking = await listen(askingPage);
      model = await startModelServer((request) => {
        const next = script.shift() ?? { status: 401 };
        return typeof next === 'function' ? next(request) : next;
      });
      const models = ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl];
      const allowed = [site, asking, model].flatMap(({ endpoint }) => ['--allow-private', endpoint]);
      // One engine is found by its setting, and the other on the path.
      const where = brain === 'stagehand' ? ['--stagehand-dir', folder] : [];
      const env = { OPENAI_COMPATIBLE_API_KEY: KEY, PATH: `${process.env.PATH}:${join(folder, 'bin')}` };
      server = await serve(['--price', '0', '--warm', '0', ...models, ...allowed, ...where], { env });
    }, INSTALL_MS);

    beforeEach(({ skip }) => skip(!server));

    afterAll(() => Promise.all([site?.close(), asking?.close(), model?.close()]));

    function hire(replies, request = {}) {
      script = replies.flat();
      model.requests.length = 0;
      return server.hire({ brain, task: 'Add one.', startUrl: site.url, ...request });
    }

    const sidecars = () => descendantsOf(server.pid).filter(({ name }) => /^(node|python|MainThread)/.test(name));
    const pageOf = async (session) => (await session.get('/observation')).body.text;

    async function resultOf(session) {
      await expect.poll(async () => (await session.info()).result, PATIENTLY).toBeTruthy();
      return (await session.info()).result;
    }

    async function takeOver(session, work) {
      const { fence } = (await server.api.post(`${session.path}/control`)).body;
      await work?.(fence);
      await server.api.delete(`${session.path}/control?fence=${fence}`);
    }

    test('does a task in the jailed browser, with the usual events and result', async () => {
      const finish = say.finish('Added one.', '{"count": 1}');
      const replies = [say.typeNote('hello'), say.addOne, say.extractCount, say.look, finish];
      const session = await hire(replies, { outputSchema: COUNT, keepAlive: true });

      const asked = replies.flat().length;
      expect(await resultOf(session)).toEqual({
        status: 'succeeded',
        summary: 'Added one.',
        output: { count: 1 },
        artifacts: [],
        steps: 5,
        usage: { inputTokens: 100 * asked, outputTokens: 10 * asked, cachedInputTokens: 0 },
      });
      expect(await pageOf(session)).toMatch(/Count: 1.*Echo: hello/s);
      const last = model.requests.at(-1);
      expect(last.key).toBe(KEY);
      for (const seen of ['Count: 1', 'data:image/']) expect(last.text).toContain(seen);
      expect(model.requests.some(({ text }) => text.includes('Extracted 1'))).toBe(true);
      const offered = JSON.stringify(model.requests.map(({ body }) => body.tools));
      expect(offered).not.toMatch(/"(\w+_file|save_as_pdf|file_name|files_to_display)"/);

      const events = await session.events();
      const logged = (topic, message) => expect.objectContaining({ kind: 'log', topic, message });
      expect(events).toContainEqual(logged('notice', `The brain is ${brain} ${SUPPORTED[brain].tested}.`));
      expect(events).toContainEqual(logged('thought', 'Going on.'));
      const click = events.find(({ summary }) => summary?.startsWith('Click'));
      expect(click).toMatchObject({ kind: 'action', ok: true, actor: { kind: 'agent' } });
      // browser-use tries this where no browser has it, and expects the refusal.
      const failures = events.filter(({ kind, ok }) => kind === 'error' || ok === false);
      expect(failures.filter(({ summary }) => summary !== 'Send Page.enable (CDP)')).toEqual([]);
      expect(sidecars()).toEqual([]);
      await session.stop();
    });

    test("stays under the egress policy and the step cap, and reads none of the server's files", async () => {
      const other = await listen((_, response) => response.end('Not allowed'));
      onTestFinished(other.close);
      const file = join(scratchFolder(), 'private.txt');
      writeFileSync(file, 'kept-on-the-server');
      const lastWords = say.finish('Could not.', undefined, false).slice(-1);
      const replies = [say.goTo(other.url), say.readFile(file), brain === 'stagehand' ? say.look : [], lastWords];
      const { result } = await (await hire(replies, { maxSteps: 4 })).ended();
      expect(result).toMatchObject({ status: 'incomplete', steps: 4, summary: expect.stringContaining('maxSteps') });
      expect(other.connections()).toBe(0);
      expect(JSON.stringify(model.requests)).not.toContain('kept-on-the-server');
    });

    test('takes over from a caller, answers dialogs, keeps a download, and waits for tokens', async () => {
      const replies = [say.addOne, say.acceptDialog, say.finish('Saved.')];
      const session = await hire(replies, { task: undefined, startUrl: asking.url });
      expect((await session.act(ADD_ONE)).body.observation.dialog.message).toBe('Sure?');
      await session.post('/instructions', { instruction: 'Get the report.' });
      expect(await resultOf(session)).toMatchObject({ status: 'succeeded', artifacts: [{ size: 8 }] });
      expect(model.requests[0].text).toContain('dialog was dismissed: Sure?');

      script = [{ ...say.look[0], usage: { input: 1_000_000 } }];
      await session.post('/instructions', { instruction: 'Look again.' });
      await expect.poll(async () => JSON.stringify(await session.events()), PATIENTLY).toContain('tokens are spent');
      expect(model.requests.at(-1).text).toContain('Ended, succeeded: Saved.');
      await session.stop();
    });

    test(`is chosen ${brain === 'stagehand' ? 'by the example' : 'on the command line'}`, async () => {
      const env = { AGENT_COMPUTER_SERVER: server.url, AGENT_COMPUTER_API_KEY: server.apiKey };
      script = say.finish('The spoon.');
      const example = fileURLToPath(new URL('../examples/engines.js', import.meta.url));
      const { stdout } =
        brain === 'stagehand'
          ? await promisify(execFile)(process.execPath, [example, brain], { env })
          : await runCli(['run', 'Find the cheapest thing', '--brain', brain], { env });
      expect(stdout).toContain('The spoon.');
    });

    test('drops what it had chosen at a takeover or a follow-up, and can ask for a person', async () => {
      const beforeTakeover = held(say.addOne.at(-1));
      const beforeFollowUp = held(say.addOne[0]);
      const replies = [
        [...say.addOne.slice(0, -1), beforeTakeover.reply, beforeFollowUp.reply],
        say.askHuman('Solve the puzzle'),
        say.finish('Left it.'),
      ];
      const session = await hire(replies, { keepAlive: true });

      await beforeTakeover.reached();
      await takeOver(session, async (fence) => {
        await expect.poll(sidecars).toEqual([]);
        expect((await server.api.post(`${session.path}/actions`, { ...ADD_ONE, fence })).status).toBe(200);
      });
      beforeTakeover.release();
      await beforeFollowUp.reached();
      expect(model.requests.at(-1).text).toContain('A person took over');
      await session.post('/instructions', { instruction: 'Leave it as it is.' });
      beforeFollowUp.release();

      await expect
        .poll(async () => (await session.info()).needsHuman, PATIENTLY)
        .toEqual({ reason: 'Solve the puzzle' });
      expect(model.requests.at(-1).text).toContain('Leave it as it is.');
      await takeOver(session);
      expect(await resultOf(session)).toMatchObject({ status: 'succeeded', summary: 'Left it.' });
      expect(await pageOf(session)).toContain('Count: 1');
      await session.stop();
    });

    test("has a wrong output corrected, on the hirer's own model of another provider", async () => {
      const own = { id: 'anthropic/scripted', apiKey: 'hirer-key-38', baseUrl: model.baseUrl };
      const replies = [say.finish('Read.', '{"count": "none"}'), say.finish('Read.', '{"count": 0}')];
      const { result } = await (await hire(replies, { outputSchema: COUNT, model: own })).ended();
      expect(result).toMatchObject({ status: 'succeeded', output: { count: 0 } });
      expect(model.requests.at(-1)).toMatchObject({ provider: 'anthropic', key: own.apiKey });
      expect(model.requests.at(-1).text).toContain('output/count must be integer');
    });

    test('ends with a clear message once a person has typed a password', async () => {
      const session = await hire(say.askHuman('Sign in'), { startUrl: `${asking.url}/login` });
      await expect.poll(async () => (await session.info()).needsHuman, PATIENTLY).toBeTruthy();
      await takeOver(session, async (fence) => {
        const act = (action) => server.api.post(`${session.path}/actions`, { ...action, fence });
        const type = { type: 'type', target: { role: 'textbox', name: 'Password' }, text: 'abc' };
        expect((await act(type)).body.message).toContain('Reload the page');
        await act({ type: 'reload' });
        expect((await act(type)).status).toBe(200);
      });
      const summary = expect.stringMatching(/^A person typed a password.*Use the default brain/);
      expect(await session.ended()).toMatchObject({ endReason: 'finished', result: { status: 'failed', summary } });
    });

    test('claims no success when the model fails at the last', async () => {
      const ended = await (await hire([say.finish('Done.').slice(0, -1)])).ended();
      expect(ended).toMatchObject({ endReason: 'brain_failed', result: { status: 'failed' } });
      expect(toolsOf(model.requests.at(-1))).toEqual([brain === 'stagehand' ? 'done' : 'answer']);
    });

    test.each(['a stop', "the server's SIGKILL"])('has no key, and nothing of it is left after %s', async (end) => {
      const waiting = held({ status: 401 });
      onTestFinished(waiting.release);
      const session = await hire([waiting.reply]);
      await waiting.reached();
      const running = sidecars();
      expect(running).toHaveLength(1);
      const isJailed = (await server.api.get('/api/server')).body.isolation === 'jail';
      const about = `/proc/${running[0].pid}`;
      const folder = isJailed || !existsSync(about) ? undefined : readlinkSync(`${about}/cwd`);
      if (folder) expect(readFileSync(`${about}/environ`, 'utf8')).not.toContain(KEY);
      if (isJailed) expect(readFileSync(`${about}/mountinfo`, 'utf8')).toMatch(/ \/run\/proxy /);

      if (end === 'a stop') expect((await session.stop()).result.status).toBe('incomplete');
      else await server.stop('SIGKILL');
      await expect.poll(() => stillRunning(running)).toEqual([]);
      if (folder) await expect.poll(() => existsSync(folder)).toBe(false);
    });
  });
}
