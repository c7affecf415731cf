import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { listen } from './support/loopback.ts';
import { call, finish, startModelServer } from './support/model-server.ts';
import { noBrowser, serve } from './support/server.ts';
import { button, downloadFrom, flawsOf, signIn } from './support/site.ts';
import { startSmallSite } from './support/small-site.ts';
import { signInWith } from './support/wallet-sign-in.ts';

const SKILL =
  '---\nname: Note taking\ndescription: Fills in the note.\nplaybooks: [steps/note.yaml]\n---\nAlways use the playbook.';
const PLAYBOOK = `params: { words: null }
steps:
  - { type: type, target: { role: textbox, name: Note }, text: '{{words}}' }
  - { type: extract, name: echo, after: 'Echo:' }`;

describe.skipIf(noBrowser)('memory and skills', () => {
  let script = [];
  let model;
  let site;
  let shelf;
  let server;

  beforeAll(async () => {
    model = await startModelServer(() => script.shift() ?? finish('Done.'));
    site = await startSmallSite();
    shelf = await listen(({ url }, response) =>
      response.end({ '/note/SKILL.md': SKILL, '/note/steps/note.yaml': PLAYBOOK }[url]),
    );
    const allowed = [site, shelf].flatMap(({ endpoint }) => ['--allow-private', endpoint]);
    server = await serve(['--price', '0', '--model-base-url', model.baseUrl, ...allowed], {
      env: { ANTHROPIC_API_KEY: 'key' },
    });
  });
  afterAll(() => Promise.all([model, site, shelf].map((each) => each.close())));

  /** What the model was sent during one job. */
  async function job(replies, request = {}, api = server.api) {
    script = replies;
    const first = model.requests.length;
    const { id } = (await api.post('/api/sessions', { task: 'Help', startUrl: site.url, record: false, ...request }))
      .body;
    await expect.poll(async () => (await api.get(`/api/sessions/${id}`)).body.endReason).toBe('finished');
    return model.requests.slice(first);
  }
  async function newMember() {
    const signer = privateKeyToAccount(generatePrivateKey());
    await server.api.post('/api/accounts', { address: signer.address, approved: true });
    return signInWith(server, { address: signer.address, signer });
  }
  const told = (requests) => JSON.stringify(requests.map(({ body }) => body));

  test('a note reaches the same pair of agent and hirer, and nobody else, and never holds a secret', async () => {
    const note = (name, body) => call('memorize', { name, type: 'user', body, description: null });
    const secrets = { PIN: { value: 'pin-48213', domains: ['bank.example'] } };
    const first = await job([note('Delivery', 'Sends parcels to Oak Lane.'), note('Pin', 'It is pin-48213')], {
      secrets,
    });
    expect(first[2].news).toContain('holds a secret');

    const second = await job([call('recall', { query: 'parcels' })]);
    expect(JSON.stringify(second[0].body.system)).toContain('Delivery (user)');
    expect(second[1].news).toContain('Oak Lane');

    const other = (await server.api.post('/api/agents', { name: 'Other' })).body;
    expect(told(await job([call('recall', { query: 'parcels' })], { agentId: other.id }))).not.toMatch(
      /Oak Lane|Delivery/,
    );
    const member = await newMember();
    expect(told(await job([call('recall', { query: 'parcels' })], {}, member))).not.toMatch(/Oak Lane|Delivery/);
    expect((await member.get('/api/memories/default')).body).toEqual({ memories: [] });
    const agentsKey = server.as((await server.api.post('/api/keys', { agentId: 'default' })).body.key);
    expect((await agentsKey.get('/api/memories/default')).status).toBe(403);
    expect(told(await job([], {}, agentsKey))).not.toContain('Delivery');
    expect((await server.api.get('/api/memories/default')).body.memories).toMatchObject([
      { name: 'Delivery', type: 'user' },
    ]);
  });

  test("the model reads a session's file in parts, with its secrets scrubbed", async () => {
    const session = await server.hire({
      record: false,
      secrets: { PIN: { value: 'pin-48213', domains: ['bank.example'] } },
    });
    await session.put('/files/log.txt', `${'a'.repeat(11_998)}pin-48213 the end`);
    await session.put('/files/blob', new Uint8Array(4));
    const read = (name, from) => call('read_file', { name, from });
    script = [read('log.txt'), read('log.txt', 12_007), read('blob')];
    const first = model.requests.length;
    await session.post('/instructions', { instruction: 'Read the log' });
    await expect.poll(async () => (await session.info()).result).not.toBeNull();
    const news = model.requests.slice(first + 1).map((request) => request.news);
    expect(news[0]).toMatch(/a\{\{PIN\}\}\n.*More follows from 12007/s);
    expect(news[1]).toMatch(/^ ?the end$/m);
    expect(news[2]).toContain('it is not text, PDF, XLSX or DOCX');
    await session.stop();
  });

  test('a skill from a URL is seen by name, loaded when needed, and its playbook is replayed', async () => {
    const path = '/api/agents/default/skills';
    expect((await server.api.post(path, { url: server.url })).body.error).toBe('egress_denied');
    expect((await server.api.post(path, { url: `${shelf.url}/note` })).body).toMatchObject({
      name: 'Note taking',
      playbooks: ['note.yaml'],
    });
    const member = await newMember();
    expect((await member.post(path, { files: { 'SKILL.md': SKILL } })).status).toBe(404);

    const play = (params) => call('run_playbook', { skill: 'Note taking', playbook: 'note.yaml', params });
    const requests = await job([call('load_skill', { name: 'note taking' }), play('{}'), play('{"words": "hello"}')]);
    expect(told([requests[0]])).toContain('Note taking: Fills in the note.');
    expect(told([requests[0]])).not.toContain('Always use');
    expect(requests[1].news).toMatch(/Always use the playbook.*note.yaml.*words/s);
    expect(requests[2].news).toMatch(/Failed.*words/);
    expect(requests[3].news).toMatch(/"echo":"hello".*Echo: hello/s);
    expect((await server.api.delete(`${path}/Note%20taking`)).status).toBe(204);
  });

  test("on an agent's page, memories are imported, exported and deleted, and skills installed by file and by the element", async () => {
    const { id } = (await server.api.post('/api/agents', { name: 'Scribe' })).body;
    const page = await signIn(server, `/agents/${id}`, { refusals: ['400'] });
    const file = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
    await page
      .getByLabel('Import memories')
      .setInputFiles(file('m.md', '---\r\nname: Tea\r\ntype: User\r\n---\r\nLikes <b>green</b>.'));
    await page.getByText('Likes <b>green</b>.').waitFor();
    expect(String(await downloadFrom(page, page.getByRole('link', { name: 'Export', exact: true })))).toBe(
      '---\nname: "Tea"\ntype: "user"\n---\nLikes <b>green</b>.\n',
    );
    await page.getByLabel('Install a skill').setInputFiles([file('SKILL.md', SKILL), file('run.sh', 'true')]);
    await page.getByText('never code').waitFor();
    await page.getByLabel('Install a skill').setInputFiles([file('SKILL.md', SKILL), file('note.yaml', PLAYBOOK)]);
    await page.getByText('Fills in the note.').waitFor();
    expect(await flawsOf(page)).toEqual([]);
    await button(page, 'Delete Tea').click();
    await button(page, 'Really delete Tea').click();
    await page.getByText('Nothing yet.').waitFor();

    const text = '---\nname: greet\ndescription: Greets.\n---\nSay hello.';
    const installed = await page.locator('agent-3d').evaluate((element, skill) => element.installSkill(skill), text);
    expect(installed.name).toBe('greet');
    expect((await server.as().get(`/api/agents/${id}/skills`)).body.skills).toHaveLength(2);
  });
});
