import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataOf } from './support/mcp.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { openSite } from './support/pages.ts';
import { sdkOf } from './support/rooms.ts';
import { scratchFolder } from './support/scratch.ts';
import { noBrowser, runCli, serve } from './support/server.ts';

const CLICK = { type: 'click', target: { role: 'button', name: 'Get all' } };

describe.skipIf(noBrowser)("a session's files", () => {
  let site;
  let model;
  let server;

  beforeAll(async () => {
    site = await openSite();
    model = await startModelServer([call('write_file', { name: 'notes/answer.txt', text: '42' }), finish('Saved.')]);
    server = await serve([
      ...['--price', '0', '--allow-private', site.endpoint],
      ...['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    ]);
  });
  afterAll(() => model?.close());

  const hire = (request = {}) => server.hire({ record: false, ...request });
  const cli = (...args) => runCli([...args, '--data-dir', server.dataDir]);
  const namesOf = async (session) => (await session.get('/files')).body.files.map(({ name }) => name);
  const problemsOf = async (session) => (await session.events()).filter(({ code }) => code === 'download_failed');

  /** A page whose button follows `count` download links at once. `href` is an expression of `n`. */
  const burst = (count, href, head = '') =>
    site.add(`${head}<button>Get all</button><script>document.querySelector('button').onclick = () => {
      for (let n = 0; n < ${count}; n++) {
        const link = Object.assign(document.createElement('a'), { href: ${href}, download: 'part-' + n + '.txt' });
        link.click();
        URL.revokeObjectURL(link.href);
      }
    }</script>`);

  test('a name with folders works through the API, the SDK, MCP, the upload action and --out', async () => {
    const field =
      '<input type="file" aria-label="File" onchange="files[0].text().then((t) => document.body.append(t))">';
    const session = await hire({ startUrl: site.add(field) });
    const handle = sdkOf(server).getSession(session.id);
    await handle.writeFile('2031/may ü/50%.csv', 'in May');
    for (const name of ['linked/a.txt', 'app/.git/config']) await session.put(`/files/${name}`, name);
    expect(String((await session.get(`/files/2031/${encodeURIComponent('may ü/50%.csv')}`)).body)).toBe('in May');
    expect(String(Buffer.from(await handle.readFile('linked/a.txt')))).toBe('linked/a.txt');
    for (const name of ['../up', 'a/../../up', '/etc/up', 'a//b', 'a/', 'a\\b']) {
      expect((await session.put(`/files/${encodeURIComponent(name)}`, 'x')).status, name).toBe(400);
    }

    await handle.do({ type: 'upload', files: ['2031/may ü/50%.csv'] });
    expect((await handle.do({ type: 'wait', text: 'in May' })).observation.text).toContain('50%.csv');

    const mcp = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${server.apiKey}` } };
    await mcp.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.url), { requestInit }));
    const read = await mcp.callTool({
      name: 'computer_files',
      arguments: { sessionId: session.id, name: 'linked/a.txt' },
    });
    expect(dataOf(read)).toMatchObject({ text: 'linked/a.txt' });
    await mcp.close();
    await session.stop();

    const [out, elsewhere] = [scratchFolder(), scratchFolder()];
    symlinkSync(elsewhere, join(out, 'linked'));
    mkdirSync(join(out, '2031'));
    writeFileSync(join(out, 'app'), 'mine');
    expect(await cli('sessions', 'files', session.id, '--out', out)).toMatchObject({ code: 0 });
    const saved = ['2031/may ü/50%.csv', 'linked-2/a.txt', 'app-2/_git/config', 'app'];
    const contents = saved.map((name) => readFileSync(join(out, name), 'utf8'));
    expect(contents).toEqual(['in May', 'linked/a.txt', 'app/.git/config', 'mine']);
    expect(readdirSync(elsewhere)).toEqual([]);
  });

  test('run --out saves the rest, and says why, when no playbook can be exported', async () => {
    const out = scratchFolder();
    const { code, stderr } = await cli('run', 'Write down the answer.', '--out', out);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain('Could not save playbook.yaml. This session cannot be made into a playbook');
    expect(readFileSync(join(out, 'notes/answer.txt'), 'utf8')).toBe('42');
  });

  test('an upload replaces a file only when it asks to, in a session, a takeover and a room', async () => {
    const session = await hire();
    const handle = sdkOf(server).getSession(session.id);
    const room = await sdkOf(server).createRoom({ record: false });
    async function check(name, write, read) {
      const first = await write(`${name}.txt`, 'first');
      expect(await write(`${name}.txt`, 'first')).toEqual(first);
      await expect(write(`${name}.txt`, 'second')).rejects.toMatchObject({ code: 'conflict', status: 409 });
      expect((await write(`${name}.txt`, 'second', { ifExists: 'rename' })).name).toBe(`${name} (2).txt`);
      expect(String(Buffer.from(await read.readFile(`${name}.txt`)))).toBe('first');
      await write(`${name}.txt`, 'third', { ifExists: 'replace' });
      expect(String(Buffer.from(await read.readFile(`${name}.txt`)))).toBe('third');
    }
    await check('own/a', handle.writeFile.bind(handle), handle);
    const { fence } = (await server.api.post(`${session.path}/control`)).body;
    await check('b', (name, body, options) => handle.writeFile(name, body, { ...options, fence }), handle);
    await session.stop();
    await check('no computer', room.writeFile.bind(room), room);
    const lease = await room.lease();
    await check('leased', lease.writeFile.bind(lease), room);
    await lease.release();
    await check('queued', room.writeFile.bind(room), room);
    await room.delete();
  });

  test('30 downloads from one click all arrive, from a site or from blobs that the page revokes', async () => {
    const echo = site.add((request, response) => response.end(request.url.split('=')[1]));
    const startUrl = burst(30, `n % 2 ? '${echo}?n=' + n : URL.createObjectURL(new Blob([n]))`);
    const session = await hire({ startUrl, playbook: [CLICK] });
    expect((await session.ended()).result.artifacts).toHaveLength(30);
    for (let n = 0; n < 30; n++) expect(String((await session.get(`/files/part-${n}.txt`)).body)).toBe(String(n));
    expect(await problemsOf(session)).toEqual([]);
  });

  test('downloads that the end cuts off are named, whether or not they had begun', async () => {
    const endless = site.add((_, response) => response.write(Buffer.alloc(4096)));
    const session = await hire({ startUrl: burst(12, `'${endless}?n=' + n`) });
    expect((await session.act(CLICK)).body.note).toMatch(/Downloads that have not begun yet: \d/);
    await session.stop();
    expect(await namesOf(session)).toEqual([]);
    const named = JSON.stringify(await problemsOf(session)).match(/part-\d+/g);
    expect(named.sort()).toEqual(Array.from({ length: 12 }, (_, n) => `part-${n}`).sort());
  });
});
