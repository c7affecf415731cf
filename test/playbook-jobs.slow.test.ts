import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { AgentComputer } from '../src/sdk/index.ts';
import { openSite } from './support/pages.ts';
import { pdfOf, textAt } from './support/pdf-files.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';
import { flawsOf, signIn } from './support/site.ts';

const click = (role, name) => ({ type: 'click', target: { role, name } });
const fill = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });
const PASSWORD = 'heron-4471-quay';

describe.skipIf(noBrowser)('playbooks on a server', () => {
  const customers = ['Dan'];
  let server;
  let computer;
  let origin;

  /** A small office app. What it makes of a new customer depends on the name. */
  function office(request, response) {
    const { pathname, searchParams } = new URL(request.url, 'http://site');
    const html = (body, status = 200, headers = {}) =>
      response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(`<title>Office</title>${body}`);
    const form = `<form method="post" action="/new"><label>Name <input name="name"></label>
      <label>Email <input name="email" type="email"></label><button>Add</button></form><a href="/help">Help</a>`;
    if (request.method === 'POST') {
      request.on('data', (body) => {
        const name = new URLSearchParams(String(body)).get('name');
        if (name === 'Slow') return html('<h1>Gateway Timeout</h1>', 504);
        if (name === 'Silent') return html(`<p>Customer Silent is on the blacklist.</p>${form}`);
        if (name === 'Crash') return html('<p class="error">Something went wrong.</p>', 500);
        if (customers.includes(name) || name === PASSWORD)
          return html(`<p role="alert" class="error">${name} is a customer already.</p>${form}`, 422);
        html(`<p role="status">Customer ${name} was added as no. ${customers.push(name)}.</p>${form}`);
      });
    } else if (pathname === '/help') html('<h1>Help</h1><a href="/new">Back to the form</a>');
    else if (pathname === '/new') html(form);
    else if (pathname.endsWith('.pdf')) {
      response.writeHead(200, { 'content-disposition': 'attachment' });
      response.end(pdfOf([textAt(50, 700, `Total: ${pathname.match(/\d+/)}.50`)]));
    } else if (searchParams.get('password') === PASSWORD) html('', 303, { 'set-cookie': 'in=1', location: '/' });
    else if (!request.headers.cookie)
      html('<form><label>Password <input type="password" name="password"></label><button>Sign in</button></form>');
    else {
      const rows = [101, 102].map(
        (id) => `<tr><td>INV-${id}</td><td>Ann</td><td><a href="/${id}.pdf">PDF</a></td></tr>`,
      );
      html(`<table><tr><th>Invoice no.</th><th>Customer</th><th>File</th></tr>${rows.join('')}</table>`);
    }
  }

  beforeAll(async () => {
    const site = await openSite(office);
    origin = `http://${site.endpoint}`;
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    computer = new AgentComputer({ url: server.url, apiKey: server.apiKey });
  });

  const secrets = { OFFICE: { value: PASSWORD, domains: ['127.0.0.1'] } };
  const start = (playbook, more?) => computer.startSession({ playbook, record: false, ...more });
  const resultOf = async (playbook, more?) => (await start(playbook, more)).result();

  it('signs in only if needed, and reads the document of each row', async () => {
    const source = `
- { type: navigate, url: '${origin}/' }
- type: if
  target: { role: button, name: Sign in }
  ms: 0
  then:
    - { type: type, target: { role: textbox, name: Password }, text: '{{OFFICE}}' }
    - { type: click, target: { role: button, name: Sign in } }`;
    await server.api.put('/api/playbooks/Sign in', { source });
    const playbook = `
- { type: call, playbook: Sign in }
- { type: call, playbook: Sign in }
- { type: click, target: { role: button, name: Accept cookies }, optional: true, ms: 0 }
- { type: expect, target: { role: button, name: Sign in }, absent: true }
- { type: read_rows, name: invoices }
- type: foreach
  in: invoices
  as: row
  steps:
    - { type: click, target: { role: link, name: PDF, within: '{{row.Invoice no.}}' } }
    - { type: extract, name: totals, file: '*.pdf', after: 'Total:' }
- { type: screenshot, name: list }`;
    const result = await resultOf(playbook, { secrets });
    expect(result).toMatchObject({ status: 'succeeded', output: { totals: ['101.50', '102.50'] } });
    expect(result.artifacts.map(({ name }) => name)).toEqual(['101.pdf', '102.pdf', 'list.jpg']);

    const isValid = new Ajv({ strict: false }).compile((await server.api.get('/api/playbook-schema')).body);
    const manual = [
      ...readFileSync(new URL('../docs/playbooks.md', import.meta.url), 'utf8').matchAll(/```yaml\n(.*?)```/gs),
    ];
    for (const text of [source, playbook, ...manual.map(([, example]) => example)])
      expect(isValid(parse(text)), text).toBe(true);
    expect(isValid(parse(playbook.replace('after:', 'afer:')))).toBe(false);

    await server.api.put('/api/playbooks/Sign in', { source: '- {type: call, playbook: Sign in}' });
    const { status, body } = await server.api.post('/api/sessions', { playbook });
    expect([status, body.detail.line, body.message]).toEqual([400, 2, expect.stringContaining('circle')]);
  });

  describe('an export', () => {
    let playbook;
    beforeAll(async () => {
      const session = await computer.startSession({ startUrl: `${origin}/new`, record: false });
      await session.doAll([
        click('link', 'Help'),
        { type: 'back' },
        fill('Name', 'Dan'),
        click('button', 'Add'),
        fill('Name', 'Ann Lee'),
        fill('Email', 'ann@harbour.test'),
        click('button', 'Add'),
      ]);
      playbook = parse(await session.playbook());
      await session.stop();
    });

    it('has no detours, and a check that holds for other values', async () => {
      expect(playbook.params).toEqual({ name: 'Ann Lee', email: 'ann@harbour.test' });
      expect(playbook.steps.map(({ type }) => type)).toEqual(['navigate', 'type', 'type', 'click', 'expect']);
      expect((await resultOf(playbook, { params: { name: 'bob' } })).status).toBe('succeeded');
      expect(customers).toEqual(['Dan', 'Ann Lee', 'bob']);
    });

    it.each([
      [{ name: 'Ann Lee' }, 'refused', false, /refused it: .* status 422/],
      [{ name: 'Cleo', email: 'cleo' }, 'refused', false, /a field is not valid/],
      [{ name: 'Silent' }, 'unconfirmed', true, /does not show/],
      [{ name: 'Crash' }, 'unconfirmed', true, /status 500/],
      [{ name: 'Slow' }, 'slow', true, /was slow: .* status 504/],
    ])('fails for %j as %s', async (params, kind, delivered, reason) => {
      const steps = playbook.steps.map((step) => (step.type === 'expect' ? { ...step, ms: 300 } : step));
      const { failure } = await resultOf({ ...playbook, steps }, { params });
      expect(failure).toMatchObject({ kind, step: 5, delivered, reason: expect.stringMatching(reason) });
    });

    it("keeps a failed step's page for the hirer alone, with no secret in it", async () => {
      const session = await start(playbook, { secrets, params: { name: '{{OFFICE}}' } });
      const { failure, artifacts } = await session.result();
      await session.stop();
      const evidence = await session.evidence();
      expect(evidence).toMatchObject({
        text: expect.stringContaining('Help'),
        alerts: [{ text: '{{OFFICE}} is a customer already.', isError: true }],
        requests: [{ method: 'POST', status: 422 }],
      });
      expect(JSON.stringify(evidence)).not.toContain(PASSWORD);
      expect(artifacts).toEqual([]);
      expect(JSON.stringify([await session.info(), await session.bundle()])).not.toContain('customer already');
      const watcher = { headers: { authorization: `Bearer ${session.watchToken}` } };
      expect((await fetch(`${server.url}/api/sessions/${session.id}/files/${failure.evidence}`, watcher)).status).toBe(
        403,
      );

      const out = scratchFolder();
      const env = { AGENT_COMPUTER_API_KEY: server.apiKey };
      const { stdout } = await runCli(['sessions', 'failure', session.id, '--server', server.url, '--out', out], {
        env,
      });
      expect(stdout).toMatch(/^The app refused it, at step 5\..*Failed requests:\nPOST \S+ \(status 422\)/s);
      expect(readdirSync(join(out, 'failures'))).toEqual(['1-step-5.jpg']);

      const page = await signIn(server, `/live/${session.id}`);
      await page.getByRole('img', { name: 'The page when step 5 failed' }).waitFor();
      expect(await page.locator('.evidence').innerText()).toContain('status 422');
      expect(await flawsOf(page)).toEqual([]);
    });
  });
});
