// Holds many paid sessions live at once, each acting now and then, and audits what they were billed.
import { setTimeout as sleep } from 'node:timers/promises';
import { childTrees, cpuSeconds, pssMb } from '../memory.js';
import { servePages } from '../pages.js';
import { databaseEnv } from '../postgres.js';
import { NO_RATE_LIMITS, startProduct } from '../product.js';
import { ms, spread, sum, tableOf, timed } from '../table.js';
import { audit } from './audit.js';
import { startNodes } from './nodes.js';

const PRICE = { usd: '0.01', atomic: 10_000n };
const AT_ONCE = 5;
const CLICKS_PER_MINUTE = 6;
const LISTED_STATEMENTS = 12;

async function fewAtOnce(items, work) {
  const waiting = items.values();
  const results = [];
  const worker = async () => {
    for (const item of waiting) results.push(await work(item));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  return results;
}

async function clickUntil(endAt, session, { everyMs, firstAt }) {
  const times = [];
  for (let dueAt = firstAt; dueAt < endAt; dueAt += everyMs) {
    await sleep(Math.max(0, dueAt - Date.now()));
    const { tookMs, result } = await timed(() => session.clickAndObserve(session.ref));
    times.push(tookMs);
    if (!result.includes(`Clicked ${times.length} times`)) throw new Error(`Click ${times.length} did not land once.`);
  }
  return times;
}

function useOf(servers) {
  const under = (mark) => servers.flatMap(({ pid }) => childTrees(pid, mark));
  const computers = under('--headless');
  const groups = {
    server: servers.map(({ pid }) => pid),
    computers: computers.flat(),
    encoders: under('libvpx').flat(),
  };
  const each = (measure) => Object.fromEntries(Object.entries(groups).map(([name, pids]) => [name, measure(pids)]));
  return { at: Date.now(), cpu: each(cpuSeconds), pss: each(pssMb), computers: computers.length };
}

async function startAlone(engine, settings, atEnd) {
  const product = await startProduct({ ...settings, env: await databaseEnv(engine, atEnd) });
  atEnd(product.close);
  return { servers: [product], product };
}

export async function measureHold(options) {
  const { folder, atEnd, say, fail, chromium, engine = 'pglite' } = options;
  const { sessions: count = 150, minutes = 10, minuteMs = 60_000, nodes } = options;
  const pages = await servePages();
  atEnd(pages.close);
  const settings = {
    dataDir: folder,
    price: PRICE.usd,
    endpoint: pages.endpoint,
    chromium,
    places: count,
    more: [...NO_RATE_LIMITS, ...(options.minuteMs ? ['--minute-ms', String(minuteMs)] : [])],
    isProbed: true,
  };
  const { servers, product } = await (nodes ? startNodes(nodes, settings, atEnd) : startAlone(engine, settings, atEnd));
  const askAll = async (question) => (await Promise.all(servers.map(({ ask }) => ask(question)))).flat();

  say(`hiring ${count} sessions`);
  const request = { maxDurationS: Math.ceil((minutes * minuteMs) / 1000) + 900 };
  const sessions = await fewAtOnce(Array.from({ length: count }), async () => {
    const { tookMs, result: session } = await timed(() => product.hire(pages.shop, request));
    return { ...session, hireMs: tookMs, ref: await session.refOf('Add') };
  });

  say('holding them');
  const before = useOf(servers);
  await askAll('statements');
  await askAll('delays');
  const startAt = Date.now();
  const endAt = startAt + minutes * minuteMs;
  const everyMs = minuteMs / CLICKS_PER_MINUTE;
  const clicking = sessions.map((session, index) =>
    clickUntil(endAt, session, { everyMs, firstAt: startAt + (everyMs * index) / count }).catch((error) => {
      fail(`${session.id}: ${error.message}`);
      return [];
    }),
  );
  for (let minute = 1; minute <= minutes; minute++) {
    await sleep(Math.max(0, startAt + minute * minuteMs - Date.now()));
    const live = (await product.get('/api/sessions?status=live&limit=200')).sessions.length;
    say(`minute ${minute} of ${minutes}, ${live} live`);
  }
  const clicks = (await Promise.all(clicking)).flat();
  const [statements, delays] = [await askAll('statements'), await askAll('delays')];
  const after = useOf(servers);

  say('stopping and auditing');
  const stopped = await fewAtOnce(sessions, async ({ id, close }) => {
    const stoppedAt = Date.now();
    await close();
    if (!(await product.get(`/api/sessions/${id}`)).recording) fail(`${id} has no recording.`);
    return { id, stoppedAt };
  });
  const { counts, waits } = await audit({ product, minutes, minuteMs, price: PRICE.atomic, fail }, stopped);

  const perSessionMinute = (total) => (total / (count * minutes)).toFixed(1);
  const sent = (verb) => sum(statements.filter(({ text }) => verb.test(text)).map(({ times }) => times.length));
  const share = (group) =>
    `${((100_000 * (after.cpu[group] - before.cpu[group])) / (after.at - before.at)).toFixed(1)}%`;
  const mb = (size) => `${size.toFixed(0)} MB`;
  const longest = (field) => ms(Math.max(...delays.map((each) => each[field])));
  const totals = new Map();
  for (const { text, times } of statements) totals.set(text, (totals.get(text) ?? 0) + times.length);
  for (const [text, total] of [...totals].sort((one, other) => other[1] - one[1]).slice(0, LISTED_STATEMENTS))
    say(`${perSessionMinute(total)} for each session-minute: ${text.replace(/\s+/g, ' ').slice(0, 120)}`);
  return tableOf(
    [
      'Measure',
      `${count} sessions for ${minutes} minutes of ${minuteMs / 1000} s, on ${nodes ? `${nodes} API and ${nodes} runtime nodes` : engine}`,
    ],
    [
      ["Minutes in the receipts; the ledger's minutes and payments; transfers on the chain", counts.join(', ')],
      ['From one payment to the next, beyond a minute: median, p95, most', waits.length > 0 ? spread(waits) : ''],
      [`Hire, ${AT_ONCE} at once: median, p95, most`, spread(sessions.map(({ hireMs }) => hireMs))],
      ['Click and observation: median, p95, most', clicks.length > 0 ? spread(clicks) : ''],
      [
        'PSS of each computer, at the start and the end',
        [before, after].map((use) => mb(use.pss.computers / use.computers)).join(', '),
      ],
      ['PSS of the encoders for each session, at the end', mb(after.pss.encoders / count)],
      ["The servers' PSS, at the start and the end", `${mb(before.pss.server)}, ${mb(after.pss.server)}`],
      [
        'Share of one core: the servers, all computers, all encoders',
        ['server', 'computers', 'encoders'].map(share).join(', '),
      ],
      ['The slowest event loop, between ticks of 20 ms: p99, most', ['p99Ms', 'maxMs'].map(longest).join(', ')],
      [
        'SQL statements for each session-minute: all, writes',
        [/^/, /^(insert|update|delete)/].map(sent).map(perSessionMinute).join(', '),
      ],
    ],
  );
}
