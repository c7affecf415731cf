import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AgentComputer } from '../src/sdk/index.ts';
import { openSite } from './support/pages.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, noBrowser, runCli, serve } from './support/server.ts';

const VALUE = 'plum-tree-4471';
const TYPE = { type: 'type', target: { name: 'Password' }, text: '{{SHOP}}\n' };

describe.skipIf(noBrowser)('stored secrets', () => {
  let server;
  let site;
  let computer;
  let form;
  const takeSent = () => site.requests.splice(0).filter((url) => url.includes(VALUE));

  beforeAll(async () => {
    site = await openSite();
    form = site.add('<form><input type="password" name="pw" aria-label="Password"></form>');
    server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    computer = new AgentComputer(server);
    await computer.storeSecret('SHOP', { value: VALUE, domains: ['127.0.0.1'] });
  });

  test('are listed without their values, and need domains and a usable seed', async () => {
    expect(await computer.listSecrets()).toEqual([
      { name: 'SHOP', kind: 'value', domains: ['127.0.0.1'], updatedAt: expect.any(String) },
    ]);
    await expect(computer.storeSecret('X', { value: VALUE })).rejects.toThrow(/domains: must name the sites/);
    await expect(computer.storeSecret('X', { totp: '!', domains: ['*'] })).rejects.toThrow(/base32 seed/);
    await expect(computer.deleteSecret('X')).rejects.toThrow(/no stored secret named X/);
  });

  test('reach a hire or a playbook that names them, and no other', async () => {
    const named = await server.hire({ startUrl: form, storedSecrets: ['SHOP'], record: false });
    const answer = await named.act(TYPE);
    expect(takeSent()).toHaveLength(1);
    await named.stop();
    const played = await server.hire({ startUrl: form, playbook: [TYPE], record: false });
    expect((await played.ended()).result.status).toBe('succeeded');
    expect(takeSent()).toHaveLength(1);
    expect(JSON.stringify([answer.body, await named.events(), await played.events()])).not.toContain(VALUE);

    const plain = await server.hire({ startUrl: form, record: false });
    expect((await plain.act(TYPE)).body.message).toMatch(/no secret named SHOP/);
    await plain.stop();
    expect((await server.api.post('/api/sessions', { storedSecrets: ['OTHER'] })).status).toBe(404);
    expect((await server.as().post('/api/sessions', { storedSecrets: ['SHOP'] })).status).toBe(401);
  });

  test("are kept from an agent's own key", async () => {
    const { key } = (await server.api.post('/api/keys', { agentId: 'default' })).body;
    expect((await server.as(key).post('/api/sessions', { storedSecrets: ['SHOP'] })).status).toBe(403);
    const played = await server.as(key).post('/api/sessions', { startUrl: form, playbook: [TYPE], record: false });
    await expect
      .poll(async () => (await server.api.get(`/api/sessions/${played.body.id}`)).body.result?.status)
      .toBe('failed');
    expect(takeSent()).toEqual([]);
  });

  test('are managed from a shell', async () => {
    const options = { env: { AGENT_COMPUTER_API_KEY: server.apiKey }, input: 'JBSWY3DPEHPK3PXP\n' };
    const run = async (...args) => (await runCli(['secrets', ...args, '--server', server.url], options)).stdout;
    expect(await run('set', 'CODE', '--totp', '--domain', 'shop.example')).toBe('Stored CODE, for shop.example.\n');
    expect(await run('list')).toMatch(/^CODE +totp +shop.example/m);
    expect(await run('delete', 'CODE')).toBe('Deleted CODE.\n');
  });

  test("an MCP host's model types a secret from a file without seeing it, and only on its sites", async () => {
    const cwd = scratchFolder();
    const env = { HOME: cwd, AGENT_COMPUTER_API_KEY: server.apiKey };
    const args = ['mcp', '--server', server.url, '--secrets-file', join(cwd, 'secrets.json')];
    writeFileSync(args.at(-1), JSON.stringify({ SHOP: { value: VALUE } }));
    expect((await runCli(args, { env })).stderr).toMatch(/SHOP.domains: name the sites/);

    writeFileSync(args.at(-1), JSON.stringify({ SHOP: { value: VALUE, domains: ['127.0.0.1'] } }));
    const host = new Client({ name: 'test', version: '1' });
    await host.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, ...args], cwd, env }));
    onTestFinished(() => host.close());
    const started = await host.callTool({ name: 'session_start', arguments: { startUrl: form, record: false } });
    expect(started.content[0].text).toContain('You may type {{SHOP}} on 127.0.0.1');
    const { sessionId } = started.structuredContent;
    const typed = await host.callTool({ name: 'computer_do', arguments: { sessionId, action: TYPE } });
    expect(takeSent()).toHaveLength(1);
    expect(JSON.stringify([started, typed])).not.toContain(VALUE);
  });
});
