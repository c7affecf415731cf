import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AgentComputer, ApiError } from '../src/sdk/index.ts';
import { openSite } from './support/pages.ts';
import { newAgents, sdkOf } from './support/rooms.ts';
import { noBrowser, serve } from './support/server.ts';

const HANDOVERS = Number(process.env.HANDOVERS ?? 250);
const PIECE = 5;
/** No two clients share a letter, so each character in the page names who typed it. */
const ALPHABETS = ['abc', 'def', 'ghi', 'jkl', 'mno', 'pqr', 'stu', 'vwx'];
const typing = (keys) => ({ type: 'type', text: keys });

/** What befalls each hold, and how many keys into its second piece. */
const FATES = fc.sample(
  fc.record({
    fate: fc.oneof(
      { arbitrary: fc.constant('release'), weight: 160 },
      { arbitrary: fc.constant('death'), weight: 24 },
      { arbitrary: fc.constant('takeover'), weight: 15 },
      { arbitrary: fc.constant('silence'), weight: 1 },
    ),
    keys: fc.nat(PIECE - 1),
  }),
  { seed: 10, numRuns: HANDOVERS, unbiased: true },
);

function refused(error) {
  if (error instanceof ApiError && ['control_held', 'stale_fence'].includes(error.code)) return false;
  throw error;
}

/** A client whose connection for its lease can be cut while the rest of it runs on, and goes on sending. */
function mortal(server, roomId, token) {
  let line;
  function send(url, init) {
    if (!url.pathname.endsWith('/stream')) return fetch(url, init);
    line = new AbortController();
    return fetch(url, { ...init, signal: AbortSignal.any([init.signal, line.signal]) });
  }
  const room = new AgentComputer({ url: server.url, apiKey: token, fetch: send }).getRoom(roomId);
  return { room, die: () => line.abort() };
}

/** Whether the page is each grant's keys in order of fence: all that were confirmed, and some first part of the rest. */
function firstMisfit(page, grants) {
  let ends = new Set([0]);
  for (const grant of grants.toSorted((one, other) => one.fence - other.fence)) {
    const next = new Set();
    for (const start of ends) {
      for (let length = grant.confirmed; length <= grant.sent.length; length++) {
        if (page.startsWith(grant.sent.slice(0, length), start)) next.add(start + length);
      }
    }
    if (next.size === 0) return { grant, found: [...ends].map((start) => page.slice(start, start + 30)) };
    ends = next;
  }
  return ends.has(page.length) ? undefined : { extra: page.slice(Math.max(...ends)) };
}

test.skipIf(noBrowser)(
  `eight clients type through ${HANDOVERS} handovers, deaths and takeovers, and nothing interleaves`,
  async () => {
    const site = await openSite();
    let [page, onKey] = [];
    const keyUrl = site.add((_request, response) => response.end(onKey?.()));
    const doneUrl = site.add(async (request, response) => {
      page = await text(request);
      response.end();
    });
    // The field keeps only its end, or laying it out would be most of the work.
    // A capital tells the test that the typing has got that far.
    const startUrl =
      site.add(`<textarea autofocus oninput="typed += event.data; /[A-Z]/.test(event.data) && fetch('${keyUrl}'); value = value.slice(-200)"></textarea>
    <button onclick="fetch('${doneUrl}', { method: 'POST', body: typed })">Done</button><script>typed = ''</script>`);
    const server = await serve(['--price', '0', '--allow-private', site.endpoint]);
    const computer = sdkOf(server);
    const room = await computer.createRoom({ startUrl, record: false, leaseTtlS: 8 });
    const ids = await newAgents(server.api, ...ALPHABETS);
    const session = computer.getSession((await computer.startSession({ roomId: room.id })).id);
    const grants = [];
    const fates = [...FATES];
    let cutShort = 0;

    async function takeOver() {
      const fence = await session.takeOver();
      await session.do(typing('0123'), { fence });
      grants.push({ fence, sent: '0123', confirmed: 4 });
      await session.handBack(fence);
    }

    async function run(agentId, alphabet, seed) {
      const { room: own, die } = mortal(server, room.id, (await room.addMember({ agentId, outside: true })).token);
      const string = fc.sample(fc.constantFrom(...alphabet), { seed, numRuns: HANDOVERS * PIECE });
      const piece = () => string.splice(0, PIECE).join('');
      for (let next = fates.pop(); next; next = fates.pop()) {
        const { fate, keys } = next;
        const lease = await own.lease();
        const grant = { fence: lease.place.fence, sent: '', confirmed: 0 };
        grants.push(grant);
        const type = async (sent) => {
          grant.sent += sent;
          if (await lease.do(typing(sent)).catch(refused)) grant.confirmed = grant.sent.length;
          else cutShort++;
        };
        await type(piece());
        if (fate === 'release') await type(piece());
        if (fate === 'death' || fate === 'takeover') {
          const reached = new Promise((resolve) => {
            onKey = resolve;
          });
          const sending = type(piece().slice(0, keys) + alphabet[0].toUpperCase() + piece() + piece() + piece());
          await Promise.race([reached, sending]);
          await Promise.all([sending, fate === 'death' ? die() : takeOver()]);
        }
        if (fate === 'death' || fate === 'silence') {
          await expect.poll(async () => (await room.info()).control.holder?.id).not.toBe(agentId);
          expect(await lease.renew().then(() => true, refused)).toBe(false);
        }
        if (fate !== 'release') expect(await lease.do(typing('!')).catch(refused)).toBe(false);
        await lease.release();
      }
    }

    await Promise.all(ids.map((id, index) => run(id, ALPHABETS[index], index)));
    await session.do({ type: 'click', target: { role: 'button', name: 'Done' } });
    await expect.poll(() => page).toBeDefined();
    expect(firstMisfit(page, grants)).toBeUndefined();
    expect(new Set(grants.map(({ fence }) => fence)).size).toBe(
      HANDOVERS + FATES.filter(({ fate }) => fate === 'takeover').length,
    );
    expect(new Set(FATES.map(({ fate }) => fate)).size).toBe(4);
    expect(cutShort).toBeGreaterThan(0);
    const { holders } = await session.stop();
    for (const id of ids) expect(holders.find(({ holder }) => holder.id === id).turns).toBeGreaterThan(HANDOVERS / 16);
  },
);
