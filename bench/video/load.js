import { execFileSync } from 'node:child_process';
import { on, once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';

export const CROWD = 200;
export const TAKEOVERS = 100;

/** The server's resident memory, and the ffmpeg processes under it. */
function usageOf(serverPid) {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss=,comm='], { encoding: 'utf8' }).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/));
  const under = (parent) => rows.filter((row) => row[1] === parent).flatMap((row) => [row, ...under(row[0])]);
  return {
    rssMb: rows.find(([pid]) => pid === String(serverPid))[2] / 1024,
    encoders: under(String(serverPid)).filter((row) => row[3].endsWith('ffmpeg')).length,
  };
}

/** Viewers of the HTTP video who only count bytes. One in ten never reads. */
export async function crowdOn({ url, token }, serverPid, watchMs) {
  const alone = usageOf(serverPid);
  const viewers = await Promise.all(
    Array.from({ length: CROWD }, async (_, index) => {
      const request = get(`${url}/video`, { headers: { authorization: `Bearer ${token}` }, agent: false });
      const [response] = await once(request, 'response');
      if (response.statusCode !== 200) throw new Error(`A viewer was answered ${response.statusCode}.`);
      const viewer = { response: response.on('error', () => {}), bytes: 0, isStalled: index % 10 === 0 };
      if (!viewer.isStalled) response.on('data', (chunk) => (viewer.bytes += chunk.length));
      return viewer;
    }),
  );
  await sleep(watchMs / 3);
  const early = usageOf(serverPid);
  for (const viewer of viewers) viewer.bytes = 0;
  await sleep(watchMs);
  const late = usageOf(serverPid);
  for (const { response } of viewers) response.destroy();
  const leastBytes = Math.min(...viewers.filter(({ isStalled }) => !isStalled).map(({ bytes }) => bytes));
  return { alone, early, late, leastMbits: (leastBytes * 8) / watchMs / 1000 };
}

/** From `take` to `granted`, each time while a caller is typing. */
export async function takeoverTimes({ url, token, act }) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/input`);
  const messages = on(socket, 'message');
  await once(socket, 'open');

  async function ask(message, wanted) {
    socket.send(JSON.stringify(message));
    for (;;) {
      const reply = JSON.parse((await messages.next()).value[0]);
      if (reply.problem) throw new Error(reply.problem.message);
      if (reply.type === wanted) return;
    }
  }

  await ask({ token }, 'ready');
  const times = [];
  for (let count = 0; count < TAKEOVERS; count++) {
    const typing = act({ type: 'type', x: 300, y: 44, text: 'a long sentence '.repeat(20) }).catch(() => {});
    await sleep(60 + (count % 10) * 10);
    const start = performance.now();
    await ask({ type: 'take' }, 'granted');
    times.push(performance.now() - start);
    await typing;
    await ask({ type: 'release' }, 'released');
  }
  socket.close();
  return times;
}
