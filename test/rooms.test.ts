import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { verifyReceipt } from '../src/sdk/index.ts';
import { noChains } from './support/chains.ts';
import { LOOPBACK_ONLY, skipWithoutDesktop } from './support/desktops.ts';
import { listen } from './support/loopback.ts';
import { call, finish } from './support/model-server.ts';
import { heldReply, newAgents, roomHas, sdkOf, startCast } from './support/rooms.ts';
import { noBrowser, serve } from './support/server.ts';

const PAGES = {
  '/login': '<form action="/enter"><input name="user" aria-label="User"><button>Log in</button></form>',
  '/pad': '<textarea aria-label="Pad" autofocus></textarea>',
  '/account': '<a href="/invoice">Invoice</a>',
  '/claims': `<input type="file" aria-label="Proof"
    onchange="files[0].text().then((body) => fetch('/claim', { method: 'POST', body })).then(() => document.body.append('Filed'))">`,
};

async function startOffice() {
  const claims = [];
  const server = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://office');
    const user = /user=(\w+)/.exec(request.headers.cookie ?? '')?.[1];
    const send = (status, headers, body) => response.writeHead(status, headers).end(body);
    if (pathname === '/enter')
      return send(302, { 'set-cookie': `user=${searchParams.get('user')}`, location: '/account' });
    if (!user && !['/login', '/pad'].includes(pathname)) return send(302, { location: '/login' });
    if (pathname === '/invoice')
      return send(200, { 'content-disposition': 'attachment; filename=invoice.txt' }, 'Owed: 42');
    if (pathname === '/claim') claims.push({ user, body: Buffer.concat(await request.toArray()).toString() });
    send(200, { 'content-type': 'text/html' }, `<!doctype html><title>Office</title>${PAGES[pathname] ?? ''}`);
  });
  return { ...server, claims };
}

const at = (role, name) => ({ target: { role, name } });
const typing = (text) => ({ type: 'type', text });
const padIn = (observation) => observation.elements.find(({ name }) => name === 'Pad').value;
const said = (messages) => messages.map(({ from, text, outcome }) => [from?.name, text, outcome]);
const refusal = (code, message = /./) => ({ code, message: expect.stringMatching(message) });
const agent = (id) => ({ kind: 'agent', id });

describe.skipIf(noBrowser || noChains)('rooms', () => {
  let [office, cast, server, computer, ada, bob, cy] = [];

  const open = (settings) => computer.createRoom({ members: [ada, bob], record: false, ...settings });
  const openPad = (settings) => open({ startUrl: `${office.url}/pad`, ...settings });
  const sessionsOf = async ({ id }) => (await server.api.get(`/api/sessions?roomId=${id}`)).body.sessions;

  beforeAll(async () => {
    [office, cast] = await Promise.all([startOffice(), startCast()]);
    server = await serve([...cast.flags, '--allow-private', office.endpoint]);
    computer = sdkOf(server);
    [ada, bob, cy] = await newAgents(server.api, 'Ada', 'Bob', 'Cy');
  });
  afterEach(async () => {
    for (const { id } of await computer.listRooms()) await computer.getRoom(id).delete();
  });
  afterAll(() => Promise.all([office.close(), cast.close()]));

  test('two agents finish a job, in which the second uses a file and a login left by the first', async () => {
    cast.script(
      'Ada',
      call('navigate', { url: `${office.url}/login` }),
      call('type', { ...at('textbox', 'User'), text: 'kim' }),
      call('click', at('button', 'Log in')),
      call('click', at('link', 'Invoice')),
      call('hand_over', { to: 'bob', text: 'I logged in. File a claim with invoice.txt.' }),
    );
    cast.script(
      'Bob',
      call('navigate', { url: `${office.url}/claims` }),
      call('upload', { ...at('button', 'Proof'), files: ['invoice.txt'] }),
      call('wait', { text: 'Filed' }),
      finish('The claim is filed.'),
    );
    const room = await open();
    expect(said(await room.ask('Claim back the newest invoice.'))).toEqual([
      ['Ada', 'I logged in. File a claim with invoice.txt.', undefined],
      ['Ada', 'Handed over to Bob.', 'succeeded'],
      ['Bob', 'The claim is filed.', 'succeeded'],
    ]);
    expect(office.claims).toEqual([{ user: 'kim', body: 'Owed: 42' }]);
    const first = cast.requests.find(({ text }) => text.includes('You are Bob'));
    expect(first.text).toContain('Claim back the newest invoice.');
    expect(first.page).toContain('link "Invoice"');

    const [{ id }, ...others] = await sessionsOf(room);
    const session = computer.getSession(id);
    await session.stop();
    const bundle = await session.bundle();
    const receipt = await verifyReceipt(bundle, await computer.jwks());
    expect([others, receipt.roomId, receipt.payments.length]).toEqual([[], room.id, receipt.minutesBilled]);
    expect(receipt.control.map(({ holder }) => holder?.id)).toEqual([ada, bob, undefined]);
    const [from, handover, to] = receipt.control.map(({ ts }) => ts);
    expect(receipt.holders).toEqual([
      { holder: agent(ada), ms: handover - from, turns: 1 },
      { holder: agent(bob), ms: to - handover, turns: 1 },
    ]);
    const actors = bundle.events.filter(({ kind }) => kind === 'action').map(({ actor }) => actor.id);
    expect(actors).toEqual([ada, ada, ada, ada, bob, bob, bob]);
    expect(Buffer.from(await room.readFile('invoice.txt')).toString()).toBe('Owed: 42');
  });

  test.skipIf(skipWithoutDesktop())(
    "a desktop passes from one member to the next, with the room's folder",
    async () => {
      const room = await open({ tier: 'desktop', ...LOOPBACK_ONLY });
      await room.writeFile('sum.txt', '6 * 7');
      cast.script(
        'Ada',
        call('launch', { app: 'terminal' }),
        call('hand_over', { to: 'Bob', text: 'A terminal is open.' }),
      );
      cast.script(
        'Bob',
        call('type', { text: 'echo $(($(cat sum.txt)))x | tee answer.txt\n' }),
        call('wait', { text: '42x' }),
      );
      expect((await room.ask('Work out the sum')).at(-1)).toMatchObject({ from: { id: bob }, outcome: 'succeeded' });
      const receipt = await computer.getSession((await room.info()).sessionId).stop();
      expect(receipt).toMatchObject({ tier: 'desktop', holders: [{ holder: agent(ada) }, { holder: agent(bob) }] });
      expect(Buffer.from(await room.readFile('answer.txt')).toString()).toBe('42x\n');
    },
  );

  test('talk needs no computer, goes to those mentioned or the lead, and has a bound on hand-offs', async () => {
    const room = await open({ maxHandOffs: 2 });
    const speakers = async (text, options) => (await room.ask(text, options)).map(({ from }) => from.name);
    expect(await speakers('Hello')).toEqual(['Ada']);
    expect(await speakers('@bob first, then @Ada')).toEqual(['Bob', 'Ada']);
    expect(await speakers('@Ada', { to: [bob] })).toEqual(['Bob']);

    const tell = ({ news }) => finish(news);
    cast.script(
      'Ada',
      call('say', { text: 'Yours, @Bob' }),
      finish('Sent.'),
      call('hand_over', { to: 'Bob', text: 'No' }),
      tell,
    );
    cast.script(
      'Bob',
      call('write_file', { name: 'a.txt', text: 'A' }),
      call('hand_over', { to: '@Ada', text: 'Yours' }),
    );
    expect((await room.ask('Play')).at(-1).text).toContain('allows 2 hand-offs');
    cast.script('Ada', call('list_members'), tell);
    expect((await room.ask('Who is here?'))[0].text).toMatch(/@Ada, the lead\n- @Bob/);
    expect([await sessionsOf(room), await room.files()]).toMatchObject([[], [{ name: 'a.txt' }]]);
  });

  test('the room says when a mistyped mention has sent a message to the lead', async () => {
    const room = await open();
    for (const text of ['Write to bob@example.com @ noon', '@Bob, hello', '@Bbo, hello']) await room.ask(text);
    const { messages } = await room.messages();
    expect(messages.filter(({ from }) => !from)).toHaveLength(1);
    expect(messages.slice(-3)).toMatchObject([
      { text: '@Bbo, hello', to: [ada] },
      { from: null, text: expect.stringContaining('went to the lead, Ada') },
      { from: { name: 'Ada' }, outcome: 'succeeded' },
    ]);
  });

  test('the owner deletes one file, and another with the same contents stays', async () => {
    const room = await open();
    for (const name of ['a.txt', 'b.txt']) await room.writeFile(name, 'Same');
    const { token } = await room.addMember({ agentId: cy, outside: true });
    await expect(computer.getRoom(room.id, token).deleteFile('a.txt')).rejects.toMatchObject(refusal('forbidden'));
    await room.deleteFile('a.txt');
    await expect(room.deleteFile('a.txt')).rejects.toMatchObject(refusal('not_found'));
    expect(await room.files()).toMatchObject([{ name: 'b.txt' }]);
    expect(Buffer.from(await room.readFile('b.txt')).toString()).toBe('Same');
    await room.deleteFile('b.txt');
    expect(readdirSync(join(server.dataDir, 'files', room.id))).toEqual(['index.json']);
  });

  test('the SDK, CDP, MCP and a member share one queue, which a takeover pauses and then resumes in order', async () => {
    const room = await openPad({ leaseTtlS: 600 });
    const first = await room.lease();
    await first.do(typing('sdk '));
    const waiting = (count) => roomHas(room, ({ control }) => control.waiting.length).toBe(count);

    const session = computer.getSession(first.id);
    const connecting = chromium.connectOverCDP(await session.cdpUrl(), { timeout: 0 });
    await waiting(1);
    const positions = [];
    const leaving = new AbortController();
    const left = room
      .lease({ signal: leaving.signal, onPosition: (position) => positions.push(position) })
      .catch(String);
    await waiting(2);
    const host = new Client({ name: 'test', version: '0' });
    const requestInit = { headers: { authorization: `Bearer ${server.apiKey}` } };
    await host.connect(new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit }));
    const tool = async (name, input) => (await host.callTool({ name, arguments: input })).structuredContent;
    expect(await tool('room_lease', { roomId: room.id, waitS: 0 })).toMatchObject({ position: 3 });
    cast.script('Ada', call('observe'), call('type', { text: 'ada' }));
    await room.send('Type your name');
    await waiting(4);
    leaving.abort();
    expect([await left, positions]).toEqual([expect.stringContaining('AbortError'), [2]]);

    const fence = await session.takeOver();
    for (const refused of [
      () => first.do(typing('x')),
      () => first.writeFile('x', 'x'),
      () => room.writeFile('x', 'x'),
    ]) {
      await expect(refused()).rejects.toMatchObject(refusal('control_held', /person/));
    }
    await session.do(typing('person '), { fence });
    await session.handBack(fence);
    await expect(first.do(typing('x'))).rejects.toMatchObject(refusal('control_held', /Observe it again/));
    await first.observe();
    await first.do(typing('sdk '));
    await first.release();

    const browser = await connecting;
    await browser.contexts()[0].pages()[0].keyboard.type('cdp ');
    await browser.close();
    const { sessionId, state } = await tool('room_lease', { roomId: room.id, waitS: 50 });
    expect(state).toBe('held');
    await tool('computer_do', { sessionId, action: typing('mcp ') });
    await tool('room_release', { roomId: room.id });
    expect((await tool('room_watch', { roomId: room.id, after: 1, waitS: 50 })).messages).toMatchObject([
      { text: 'Done.' },
    ]);
    expect(padIn(await session.observe())).toBe('sdk person sdk cdp mcp ada');

    const { roomId } = await tool('room_create', { name: 'By MCP' });
    await tool('room_member', { roomId, op: 'add', agentId: cy });
    expect((await tool('room_send', { roomId, text: 'Hello' })).messages).toMatchObject([{ from: { name: 'Cy' } }]);
    expect((await tool('room_list', {})).rooms).toHaveLength(2);
    await host.close();
  });

  test('a dead holder loses the lease at once, and what it sends late changes nothing', async () => {
    const room = await openPad({ leaseTtlS: 600 });
    const path = `/api/rooms/${room.id}/leases`;
    const { id, sessionId } = (await server.api.post(path)).body;
    const dying = new AbortController();
    const headers = { authorization: `Bearer ${server.apiKey}` };
    await fetch(`${server.url}${path}/${id}/stream`, { headers, signal: dying.signal });
    const next = await room.queue();
    const unleased = computer.getSession(sessionId).do(typing('last'));
    await roomHas(room, ({ control }) => control.waiting.length).toBe(2);
    dying.abort();
    await next.granted();

    expect((await server.api.put(`${path}/${id}`)).body.error).toBe('stale_fence');
    expect((await server.api.delete(`${path}/${id}`)).status).toBe(204);
    expect((await server.api.post(`/api/sessions/${sessionId}/actions?lease=${id}`, typing('x'))).body.error).toBe(
      'stale_fence',
    );
    await next.do(typing('next '));
    await next.release();
    expect(padIn((await unleased).observation)).toBe('next last');
  });

  test('a holder yields to a waiter after maxHoldS, and the end of the computer ends every lease', async () => {
    const room = await openPad({ maxHoldS: 1, leaseTtlS: 600 });
    const first = await room.lease();
    const second = await room.lease();
    await first.granted();
    const waiting = (await room.queue()).granted().catch(() => {});
    await expect(first.act('Go')).rejects.toMatchObject(refusal('conflict', /Send the room a message/));
    await first.stop();
    await waiting;
    await expect.poll(() => [first.place.state, second.place.state]).toEqual(['ended', 'ended']);
  });

  test('a CDP client that gives up leaves the queue', async () => {
    const room = await openPad({ leaseTtlS: 600 });
    const holder = await room.lease();
    const client = new WebSocket(await computer.getSession(holder.id).cdpUrl()).on('error', () => {});
    await roomHas(room, ({ control }) => control.waiting.length).toBe(1);
    client.terminate();
    await roomHas(room, ({ control }) => control.waiting.length).toBe(0);
    const browser = await chromium.connectOverCDP(await holder.cdpUrl());
    const [page] = browser.contexts()[0].pages();
    await page.getByRole('textbox', { name: 'Pad' }).fill('over CDP');
    await browser.close();
    await holder.renew();
    expect(padIn(await holder.observe())).toBe('over CDP');
  });

  test("any member can type the computer's secret, which reaches no model and no message", async () => {
    const room = await openPad();
    const { id } = await computer.startSession({ roomId: room.id });
    await computer.getSession(id).addSecrets({ PIN: { value: 'tulip-4471' } });
    cast.script('Ada', call('type', { text: '{{PIN}}' }), finish('Typed tulip-4471.'));
    const asked = cast.requests.length;
    await room.ask('Type tulip-4471');
    const seen = JSON.stringify([await room.messages(), cast.requests.slice(asked).map(({ text }) => text)]);
    expect(seen).toContain("On the computer's screen");
    expect(seen).not.toContain('tulip-4471');
    expect((await computer.getSession(id).stop()).holders).toMatchObject([{ holder: agent(ada) }]);
  });

  test('a long wait parks a turn, a silent turn gives the lease up, and an idle computer ends', async () => {
    const room = await openPad({ leaseTtlS: 1, idleTimeoutS: 2 });
    const thinking = heldReply(call('type', { text: 'stale' }));
    cast.script('Ada', call('observe'), thinking.reply, ({ news }) => call('say', { text: news }));
    const answers = room.ask('Type');
    await thinking.asked;
    await roomHas(room, ({ control }) => control.holder).toBeNull();
    const session = computer.getSession((await room.info()).sessionId);
    const fence = await session.takeOver();
    thinking.give();
    await roomHas(room, ({ turns }) => turns[0].state).toBe('parked');
    await session.handBack(fence);
    expect(await answers).toMatchObject([
      { text: expect.stringContaining('Someone else used') },
      { outcome: 'succeeded' },
    ]);

    await room.writeFile('kept.txt', 'Kept');
    await roomHas(room, ({ sessionId }) => sessionId).toBeNull();
    expect((await session.info()).endReason).toBe('idle');
    const later = await room.queue();
    expect([later.id === session.id, await later.files()]).toMatchObject([false, [{ name: 'kept.txt' }]]);
    await expect.poll(() => later.place.state, { timeout: 30_000 }).toBe('ended');
  });

  test('members come and go, and turns are cancelled, with the computer left running', async () => {
    const room = await openPad();
    const thinking = heldReply(finish('Never'));
    cast.script('Ada', call('observe'), thinking.reply);
    const answers = room.ask('@Ada @Bob go');
    await thinking.asked;
    const { sessionId, turns } = await room.info();
    expect(turns.map(({ state }) => state)).toEqual(['running', 'queued']);
    const { token } = await room.addMember({ agentId: cy, outside: true });
    const asCy = computer.getRoom(room.id, token);
    const lease = await asCy.queue();
    await room.cancelTurn(turns[1].id);
    await room.removeMember(ada);
    expect((await answers).map(({ outcome }) => outcome)).toEqual(['cancelled', 'cancelled']);
    await lease.granted();
    expect(await room.info()).toMatchObject({ sessionId, leadId: bob, control: { holder: agent(cy) } });
    expect(said(await asCy.ask('Hello'))).toEqual([['Bob', 'Done.', 'succeeded']]);
    expect(await room.ask('@Cy hello')).toEqual([]);

    await room.removeMember(cy);
    expect(await room.info()).toMatchObject({ sessionId, control: { holder: null } });
    await expect(asCy.info()).rejects.toMatchObject(refusal('unauthorized'));
  });

  test("roomId joins the one session with a member's token, which drives it and no more", async () => {
    const [room, other] = [await openPad(), await open()];
    const join = (request, as = computer) => as.startSession({ roomId: room.id, ...request });
    const [guest, asBob] = await Promise.all([join(), join({ agentId: bob })]);
    expect([asBob.id, (await sessionsOf(room)).length]).toEqual([guest.id, 1]);
    await asBob.do(typing('bob'));
    await guest[Symbol.asyncDispose]();
    expect(padIn(await guest.observe())).toBe('bob');
    for (const refused of [() => guest.stop(), () => guest.takeOver(), () => guest.controlLink()]) {
      await expect(refused()).rejects.toMatchObject(refusal('forbidden', /only its owner/));
    }
    await expect(computer.getRoom(room.id, guest.token).delete()).rejects.toMatchObject(refusal('forbidden'));
    await expect(computer.getRoom(other.id, guest.token).info()).rejects.toMatchObject(refusal('not_found'));

    await expect(join({ profile: 'mine' })).rejects.toMatchObject(
      refusal('invalid_request', /never merged.*create the room/),
    );
    await expect(join({ task: 'Go' })).rejects.toMatchObject(refusal('invalid_request', /send it to the room/));
    await expect(join({ agentId: cy })).rejects.toMatchObject(refusal('not_found', /not a member/));
    await expect(join({}, sdkOf(server, guest.watchToken))).rejects.toMatchObject(refusal('forbidden', /never merged/));
    for (const [field, value] of Object.entries({ profile: 'mine', sessionId: guest.id })) {
      await expect(room.addMember({ agentId: cy, [field]: value })).rejects.toMatchObject(
        refusal('invalid_request', new RegExp(field)),
      );
    }

    const { holders } = await computer.getSession(guest.id).stop();
    expect(holders).toMatchObject([{ holder: agent(bob), turns: 1 }]);
    expect((await guest.receipt()).holders).toEqual(holders);
    await expect(computer.getRoom(room.id, guest.token).lease()).rejects.toMatchObject(refusal('session_ended'));
    await expect(guest.files()).rejects.toMatchObject(refusal('session_ended'));
  });

  test("a stranger sees no room, and cannot use the operator's model without paying for a computer", async () => {
    const room = await open();
    const { signInUrl } = (await server.api.post('/api/accounts', {})).body;
    const [cookie] = (await fetch(signInUrl, { redirect: 'manual' })).headers.get('set-cookie').split(';');
    const stranger = sdkOf(server, cookie.split('=')[1]);
    await expect(stranger.getRoom(room.id).info()).rejects.toMatchObject(refusal('not_found'));
    await expect(stranger.startSession({ roomId: room.id })).rejects.toMatchObject(refusal('not_found'));
    expect((await server.as().get(`/api/rooms/${room.id}`)).status).toBe(401);
    await expect(room.addMember({ agentId: ada })).rejects.toMatchObject(refusal('conflict', /already/));
    await expect(open({ profile: 'none' })).rejects.toMatchObject(refusal('not_found', /profile/));

    const asked = cast.requests.length;
    const own = await stranger.createRoom({ members: ['default'], maxSpendUsd: '0.000001' });
    expect(await own.ask('Write me a poem')).toMatchObject([{ from: null, outcome: 'failed' }]);
    expect(cast.requests).toHaveLength(asked);
    await expect(own.writeFile('a.txt', 'A')).rejects.toMatchObject(refusal('forbidden', /approves/));
  });

  test.each(['SIGKILL', 'SIGINT'])('a room survives %s, with no turn left hanging', async (signal) => {
    const room = await openPad();
    await room.writeFile('kept.txt', 'Kept');
    const thinking = heldReply(finish('Never'));
    cast.script('Ada', call('observe'), thinking.reply);
    await room.send('@Ada then @Bob');
    await thinking.asked;
    // Only an event that has been shown is sure to outlive a crash, and the model can be asked sooner than that.
    const [{ id }] = await sessionsOf(room);
    for await (const event of computer.getSession(id).events()) if (event.holder?.id === ada) break;
    await server.stop(signal);
    server = await serve([...cast.flags, '--allow-private', office.endpoint], { dataDir: server.dataDir });
    computer = sdkOf(server);

    const again = computer.getRoom(room.id);
    await roomHas(again, ({ turns }) => turns).toEqual([]);
    expect(said((await again.messages()).messages)).toEqual([
      ['Owner', '@Ada then @Bob', undefined],
      [undefined, expect.stringContaining("stopped during Ada's turn"), 'interrupted'],
      ['Bob', 'Done.', 'succeeded'],
    ]);
    const [{ endReason }] = await sessionsOf(room);
    expect(endReason).toBe(signal === 'SIGKILL' ? 'node_lost' : 'shutdown');
    expect(await computer.getSession(id).receipt()).toMatchObject({
      files: [{ name: 'kept.txt' }],
      holders: [{ holder: agent(ada) }],
    });
  });
});
