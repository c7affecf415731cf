import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AgentComputer, verifyReceipt } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import { createJob, runsOf, runToEnd, signHook, startOrderApp } from './support/jobs.ts';
import { listen } from './support/loopback.ts';
import { startMailServer } from './support/mail.ts';
import { call, startModelServer } from './support/model-server.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { audit, button, confirm, link, signIn } from './support/site.ts';
import { signChallenge } from './support/wallet-sign-in.ts';

const OPS = 'ops@example.test';
const SOON = { timeout: 80_000, interval: 100 };
const EVERY_SECOND = '* * * * * *';

describe.skipIf(noBrowser || noChains)('jobs on a paid server', () => {
  const heard = [];
  let app;
  let mail;
  let model;
  let receiver;
  let secret;
  let server;
  let flags;

  beforeAll(async () => {
    [app, mail] = await Promise.all([startOrderApp(), startMailServer()]);
    receiver = await listen(async (request, response) => {
      heard.push(new Webhook(secret).verify(await text(request), request.headers));
      response.end();
    });
    flags = [...mail.flags, '--allow-private', app.endpoint, '--allow-private', receiver.endpoint, '--signup', 'open'];
    model = await startModelServer(call('finish', { status: 'failed', summary: 'I am signed out.' }));
    flags.push('--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl);
    server = await serve(flags, { env: mail.env });
    ({ secret } = (await server.api.post('/api/notifications', { url: `${receiver.url}/hidden-path` })).body);
    await server.api.put('/api/playbooks/order', { source: JSON.stringify(app.playbook) });
  });
  afterAll(() => Promise.all([app.close(), mail.close(), model.close(), receiver.close()]));

  const cli = (...args) => runCli([...args, '--data-dir', server.dataDir]);
  const ordering = (item, more) => ({
    savedPlaybook: 'order',
    hire: { params: item && { item }, record: false },
    ...more,
  });
  const read = async (job) => (await server.api.get(`/api/jobs/${job.id}`)).body;
  const heardOf = (type, job) =>
    heard.filter((each) => each.type === type && each.data.jobId === job.id).map(({ data }) => data);
  const mailAbout = (words) => mail.sentTo(OPS).filter(({ subject }) => subject.includes(words));
  const statusesOf = async (job, api = server.api) => (await runsOf(api, job)).map(({ status }) => status);

  async function newAccount(approved) {
    const signer = privateKeyToAccount(generatePrivateKey());
    const { id } = (await server.api.post('/api/accounts', { address: signer.address, approved })).body;
    const signed = await signChallenge(server, { address: signer.address, signer });
    return { id, api: server.as((await server.as().post('/api/sign-in/wallet', signed)).body.token) };
  }

  test('an address gets nothing but its code until the account enters it', async () => {
    const { id } = JSON.parse((await cli('notifications', 'add', OPS, '--json')).stdout);
    const failing = { playbook: [{ type: 'expect', text: 'absent', ms: 1 }], record: false };
    const unheard = await server.hire(failing);
    await expect.poll(() => heard).toMatchObject([{ type: 'session.ended', data: { sessionId: unheard.id } }]);
    expect((await server.api.post(`/api/notifications/${id}/confirm`, { code: '0000' })).body.detail.field).toBe(
      'code',
    );
    await server.api.post(`/api/notifications/${id}/confirm`, { code: ` ${mail.codeFor(OPS).toUpperCase()} ` });

    const reason = 'Help <b>me</b>\r\nBcc: stranger@example.test\r\n.\r\nTake over: http://elsewhere.test';
    const session = await server.hire({ ...failing, playbook: [{ type: 'ask_human', reason }, ...failing.playbook] });
    await expect.poll(() => mailAbout('needs a person')).toHaveLength(1);
    const [{ text: body, html, headers }] = mailAbout('needs a person');
    expect(body).toContain('\n> Help <b>me</b> Bcc: stranger@example.test . Take over: http://elsewhere.test\n');
    expect([html, headers.has('bcc')]).toEqual([false, false]);
    const ticket = /ticket=(\S+)/.exec(body)[1];
    const person = server.as((await server.as().post('/api/tickets', { ticket })).body.token);
    await person.post(`${session.path}/reply`, { text: 'Go on' });
    await expect.poll(() => mailAbout(' failed')).toMatchObject([{ subject: `Session ${session.id} failed` }]);
    expect(JSON.stringify((await server.api.get('/api/notifications')).body)).not.toMatch(/hidden-path|whsec_/);
  });

  test('an account cannot have strangers mailed at will', async () => {
    const [{ api }, unapproved] = [await newAccount(true), await newAccount(false)];
    const add = async (email, as = api) => (await as.post('/api/notifications', { email })).body;
    expect((await add('a@example.test', unapproved.api)).error).toBe('forbidden');
    for (const email of [
      'a@example.test, b@example.test',
      'a@example.test\r\nBcc: b@example.test',
      'Buy now <a@example.test>',
    ])
      expect((await add(email)).detail.field).toBe('email');
    for (const email of ['ann@example.test', 'Ann+1@example.test', 'a.nn@example.test'])
      expect((await api.delete(`/api/notifications/${(await add(email)).id}`)).status).toBe(204);
    expect((await add('ann+2@example.test', server.api)).error).toBe('rate_limited');
    expect(await add('gone@example.test')).toMatchObject({
      error: 'mail_failed',
      message: expect.stringContaining('550'),
    });
    for (let count = 4; count < 10; count++) expect((await add(`user${count}@example.test`)).confirmed).toBe(false);
    expect((await add('one-more@example.test')).message).toContain('at most 10 codes a day');
    expect((await api.post('/api/notifications', { url: server.url })).body.error).toBe('egress_denied');
  });

  test.each([
    [{ hire: { playbook: [{ type: 'reload' }], payWith: 'x402' } }, 'hire.payWith', 'nobody is there to sign'],
    [{ hire: { task: 'Look', secrets: { PIN: { value: '1234' } } } }, 'hire.secrets', 'storedSecrets'],
    [{ hire: {} }, 'hire', 'needs a task or a playbook'],
    [ordering(undefined, { cron: '@daily' }), 'params.item', 'requires it'],
    [ordering('tea', { cron: '0 25 * * *' }), 'cron', 'must be minute, hour'],
    [ordering('tea', { timeZone: 'Mars/Olympus' }), 'timeZone', 'must be a time zone'],
    [ordering('tea', { parallel: 2 }), 'parallel', 'needs rows'],
  ])('%j is refused with its reason', async (request, field, message) => {
    const { body } = await server.api.post('/api/jobs', { name: 'bad', ...request });
    expect(body).toMatchObject({ detail: { field }, message: expect.stringContaining(message) });
  });

  test('runs by a cron line never overlap or double, through a kill, and each has a receipt', async () => {
    const release = app.hold();
    const job = await createJob(server.api, { name: 'tea', ...ordering('tea', { cron: EVERY_SECOND }) });
    await expect.poll(() => app.timesSaved('tea'), SOON).toBe(1);
    await expect.poll(() => heardOf('run.missed', job), SOON).not.toEqual([]);
    expect((await server.api.post(`/api/jobs/${job.id}/runs`)).body.message).toContain('never overlap');
    expect(app.timesSaved('tea')).toBe(1);
    await server.stop('SIGKILL');
    release();
    // Two times of the line pass with no server, however quickly one starts.
    await sleep(2000);

    server = await serve(flags, { env: mail.env, dataDir: server.dataDir });
    await expect.poll(() => statusesOf(job), SOON).toContain('succeeded');
    await server.api.post('/api/jobs/tea/pause');
    await expect.poll(async () => (await runsOf(server.api, job)).every(({ endedAt }) => endedAt), SOON).toBe(true);
    const runs = await runsOf(server.api, job);
    const worked = runs.filter(({ sessionId }) => sessionId);
    expect(worked[0]).toMatchObject({ status: 'failed', reason: expect.stringContaining('server stopped') });
    expect(worked[1]).toMatchObject({ status: 'succeeded', minutesBilled: 1, spentUsd: '0.02', testMoney: true });
    expect(app.timesSaved('tea')).toBe(worked.length);
    expect(runs.map(({ reason }) => reason)).toContain('No server was running at that time.');
    const jwks = (await server.api.get('/.well-known/jwks.json')).body;
    for (const [index, { sessionId, startedAt }] of worked.entries()) {
      await verifyReceipt((await server.api.get(`/api/sessions/${sessionId}/bundle`)).body, jwks);
      expect(startedAt >= (worked[index - 1]?.endedAt ?? '')).toBe(true);
    }
    await expect.poll(() => heardOf('run.ended', job), SOON).toHaveLength(worked.length);
    await expect.poll(() => mailAbout('Job tea missed'), SOON).not.toEqual([]);
  });

  test('a signed webhook starts one run with its parameters, which are only text', async () => {
    await server.api.put('/api/secrets/PIN', { value: 'stored-pin-4471', domains: ['*'] });
    const job = await createJob(server.api, { name: 'hooked', ...ordering(undefined, { hook: true }) });
    const post = (body, headers = signHook(job.hookSecret, body)) =>
      server.as().post(`/api/jobs/${job.id}/hook`, body, headers);
    const body = JSON.stringify({ params: { item: '{{PIN}}' } });
    const headers = signHook(job.hookSecret, body);
    const answers = await Promise.all([post(body, headers), post(body, headers)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([202, 409]);
    expect((await post('{"params": {"item": "second"}}')).status).toBe(202);
    const stale = signHook(job.hookSecret, body, { at: new Date(Date.now() - 600_000) });
    for (const wrong of [{}, stale, signHook(job.hookSecret, '{}'), signHook(secret, body)])
      expect((await post(body, wrong)).status).toBe(401);
    expect((await post('')).body.detail.field).toBe('params.item');
    expect((await post('{"item": "loose"}')).body.detail.field).toBe('item');
    await expect.poll(() => statusesOf(job), SOON).toEqual(['succeeded', 'succeeded']);
    expect(['{{PIN}}', 'second', 'stored-pin-4471'].map(app.timesSaved)).toEqual([1, 1, 0]);

    const [, script] = /```sh\n(body=.*?)```/s.exec(readFileSync(new URL('../docs/jobs.md', import.meta.url), 'utf8'));
    const env = { PATH: process.env.PATH, HOOK_SECRET: job.hookSecret, HOOK_URL: job.hookUrl };
    await promisify(execFile)('sh', ['-ec', script], { env });
    await expect.poll(() => app.timesSaved('Kettle'), SOON).toBe(1);

    const playbook = [{ type: 'type', target: { role: 'textbox', name: 'PIN' }, text: '{{PIN}} {{item}}' }];
    await server.api.post('/api/jobs', { name: 'secretive', hire: { playbook } });
    const inItsPlace = await server.api.post('/api/jobs/secretive/runs', { params: { item: 'Mug', PIN: '0000' } });
    expect(inItsPlace.body.message).toBe('params.PIN: the playbook has no such parameter. It has: item.');
    await server.api.delete('/api/jobs/secretive');

    await server.api.patch('/api/jobs/hooked', { hook: true });
    expect((await post(body)).status).toBe(401);
  });

  test('repeated failure pauses a job and says so, once for each run', async () => {
    const computer = new AgentComputer({ url: server.url, apiKey: server.apiKey });
    const request = {
      ...ordering('refused', { cron: EVERY_SECOND, maxFailures: 2 }),
      hire: { params: { item: 'refused' } },
    };
    const job = await computer.createJob({ name: 'refused', ...request });
    await expect.poll(() => heardOf('job.paused', job), SOON).toMatchObject([{ cause: 'keeps_failing' }]);
    expect(await computer.getJob('refused').info()).toMatchObject({
      nextRunAt: null,
      recent: { failed: 2, spentUsd: '0.04' },
    });
    const { runs } = await computer.getJob('refused').runs({ status: 'failed' });
    expect(runs).toMatchObject([{ failure: { kind: 'refused' } }, { failure: { kind: 'refused' } }]);
    await expect.poll(() => mailAbout('Job refused is paused'), SOON).toHaveLength(1);
    await expect.poll(() => mailAbout('A run of job refused failed'), SOON).toHaveLength(2);
    expect(mailAbout(runs[0].sessionId)).toEqual([]);
    expect(String((await server.api.get('/metrics')).body)).toContain('agent_computer_jobs_paused_total 1');

    await server.api.delete(`/api/sessions/${runs[1].sessionId}`);
    expect(runs[1].reason).toContain('status 422');
    const erased = (await computer.getJob('refused').runs({ status: 'failed' })).runs[1];
    expect(erased).toMatchObject({ reason: 'Its work failed.', failure: null, sessionId: null, spentUsd: '0.02' });
  });

  test('an expired login pauses a job at once, whether a playbook or a model meets it', async () => {
    const cookie = { name: 'sid', value: 'old', domain: '127.0.0.1', path: '/', expires: -1 };
    await server.api.put('/api/profiles/shop', {
      cookies: [{ ...cookie, httpOnly: true, secure: false, sameSite: 'Lax' }],
    });
    const hire = { task: 'List my orders', startUrl: `${app.url}/private`, profile: 'shop', record: false };
    const task = await createJob(server.api, { name: 'task', hire });
    expect((await runToEnd(server.api, task)).status).toBe('failed');
    expect((await read(task)).paused.cause).toBe('login_expired');

    const playbook = [
      { type: 'navigate', url: `${app.url}/private` },
      { type: 'expect', text: 'Your orders', ms: 500 },
    ];
    const job = await createJob(server.api, {
      name: 'private',
      cron: '@yearly',
      hire: { playbook, profile: 'shop', record: false },
    });
    expect((await runToEnd(server.api, job)).failure.kind).toBe('login_expired');
    expect((await read(job)).paused).toMatchObject({
      cause: 'login_expired',
      reason: expect.stringContaining('login shop'),
    });
    expect((await server.api.post('/api/jobs/private/resume')).body).toMatchObject({
      paused: null,
      nextRunAt: job.nextRunAt,
    });
  });

  test("a job stops with its key, and with its account's ban, and is nobody else's to see", async () => {
    const { id, api } = await newAccount(true);
    const hire = { playbook: app.playbook, params: { item: 'never' } };
    const key = (await api.post('/api/keys', {})).body;
    const job = await createJob(server.as(key.secret ?? key.key), { name: 'member', hire });
    expect((await server.api.get(`/api/jobs/${job.id}`)).status).toBe(404);
    await api.delete(`/api/keys/${key.id}`);
    await runToEnd(api, job);
    expect((await api.get('/api/jobs/member')).body.paused.cause).toBe('key_revoked');
    await api.post('/api/jobs/member/resume');
    expect((await runToEnd(api, job)).reason).toMatch(/wallet|funds|balance/i);

    await api.patch('/api/jobs/member', { cron: EVERY_SECOND, maxFailures: 100 });
    await server.api.post('/api/bans', { kind: 'account', subject: id });
    await expect.poll(async () => (await api.get('/api/jobs/member')).body.paused?.cause, SOON).toBe('banned');
    expect(app.timesSaved('never')).toBe(0);
  });

  test('the command line saves a job with rows, whose run is a batch', async () => {
    const rows = join(scratchFolder(), 'rows.csv');
    writeFileSync(rows, 'Item\n007\nrefused\n1.10\n');
    const schedule = ['--cron', '30 2 * * *', '--time-zone', 'Asia/Tokyo'];
    const created = await cli('jobs', 'create', 'rows', '--saved-playbook', 'order', '--each', rows, ...schedule);
    expect(created.stdout).toMatch(/Next run: .* 02:30:00, Asia\/Tokyo/);
    expect(await cli('jobs', 'run', 'rows')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('2 of 3 rows succeeded, 1 failed.'),
    });
    expect(['007', '1.10'].map(app.timesSaved)).toEqual([1, 1]);
    const job = await read({ id: 'rows' });
    const other = await runToEnd(server.api, job, { rows: [{ item: 'other' }] });
    expect([other.status, app.timesSaved('other'), app.timesSaved('007')]).toEqual(['succeeded', 1, 1]);
    await expect.poll(() => heard.filter(({ type }) => type === 'batch.ended'), SOON).toHaveLength(2);
    expect((await cli('jobs', 'list')).stdout).toMatch(/^rows .* 1 succeeded, 1 failed, 0 missed/m);

    const { sessionId } = (await runsOf(server.api, { id: 'hooked' }))[1];
    const exported = await cli('playbooks', 'export', sessionId, '--save-as', 'exported');
    expect((await server.api.get('/api/playbooks/exported')).body.source).toBe(exported.stdout);
  });

  test('the site lists, makes, pauses and deletes jobs, and opens a failure in its replay', async () => {
    // The page refreshes itself, and may ask once more for the job that it is deleting.
    const page = await signIn(server, '/jobs', { timezoneId: 'Europe/Paris', refusals: ['400', '404'] });
    await page.getByText('2 runs failed in a row.').waitFor();
    await audit(page, 'jobs');
    await button(page, 'New job').click();
    await page.getByLabel('Name', { exact: true }).fill('from the site');
    await page.getByRole('combobox', { name: 'Work' }).selectOption('order');
    await page.getByLabel('item', { exact: true }).fill('site');
    await page.getByLabel('Let a signed webhook start it').check();
    await button(page, 'Save job').click();
    await page.getByRole('alert').getByText('name:').waitFor();
    await audit(page, 'jobs-new');
    await page.getByLabel('Name', { exact: true }).fill('site');
    await button(page, 'Save job').click();
    await page.getByText(/^whsec_/).waitFor();
    await link(page, 'Open the job').click();
    await button(page, 'Pause site').click();
    await button(page, 'Resume site').waitFor();
    expect(await read({ id: 'site' })).toMatchObject({
      cron: '30 2 * * *',
      timeZone: 'Europe/Paris',
      paused: { cause: 'asked' },
    });
    await confirm(page, 'Delete site');
    await link(page, 'refused').click();
    await link(page, 'Replay at step 4').waitFor();
    await audit(page, 'job');
    await link(page, 'Replay at step 4').click();
    await page.waitForURL(/\/live\/ses_\w+\?at=\d+$/);
    await page.locator('[aria-current=step]').waitFor();
    await audit(page, 'job-replay');
    expect((await server.api.get('/api/jobs/site')).status).toBe(404);

    await page.goto(`${server.url}/dashboard/notifications`);
    await page.getByLabel('Address', { exact: true }).fill('site@example.test');
    await button(page, 'Send a code').click();
    await page.getByText('Not confirmed').waitFor();
    await audit(page, 'notifications');
    await page.getByLabel('Code', { exact: true }).fill(mail.codeFor('site@example.test'));
    await button(page, 'Confirm').click();
    await page.getByText('Not confirmed').waitFor({ state: 'detached' });
  });

  test("a run brings all of a recording's values, and its wrong login name pauses nothing", async () => {
    await server.api.put('/api/secrets/PIN', { value: 'stored-pin-4471', domains: ['*'] });
    const fill = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });
    const steps = [
      { type: 'navigate', url: `${app.url}/login` },
      fill('User', '{{user}}'),
      fill('Password', '{{PIN}}'),
      { type: 'click', target: { role: 'button', name: 'Sign in' } },
      { ...fill('Item', '{{item}}'), ms: 0 },
    ];
    const playbook = { recorded: true, params: { user: 'ann', item: 'Mug' }, steps };
    const job = await createJob(server.api, { name: 'recorded', hire: { playbook, record: false } });
    const partial = await server.api.post('/api/jobs/recorded/runs', { params: { user: 'ann' } });
    expect(partial.body.message).toMatch(/^params.item: the run would enter what the recording had for item/);

    const wrong = await runToEnd(server.api, job, { params: { user: 'anne', item: 'Cup' } });
    expect(wrong.failure.kind).toBe('login_expired');
    expect((await read(job)).paused).toBeNull();
    await runToEnd(server.api, job, { params: { user: 'ann', item: 'Cup' } });
    expect((await read(job)).paused.cause).toBe('login_expired');
    await server.api.delete('/api/jobs/recorded');
  });
});
