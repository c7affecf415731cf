import { execFileSync, spawnSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { verifyBackup } from '../../../src/store/backup-folder.ts';
import { usdcBalance } from '../main-job.ts';
import { skipWithout } from '../programs.ts';
import { scratchFolder } from '../scratch.ts';
import { client, runCli, serve } from '../server.ts';
import { parseTrace, replay, writeImage } from './disk-model.ts';

export const noTracer = skipWithout(
  'a C compiler on Linux',
  process.platform === 'linux' && spawnSync('cc', ['--version']).status === 0,
);

const FLAGS = ['--desktop', 'off', '--warm', '0'];

/** Numbers from 0 to 1 that a seed repeats. */
function randomFrom(seed) {
  let count = 0;
  return () => createHash('sha256').update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

function startTrace() {
  const [root, tools] = [realpathSync(scratchFolder()), scratchFolder()];
  const [library, file] = [join(tools, 'trace-writes.so'), join(tools, 'trace')];
  const source = fileURLToPath(new URL('trace-writes.c', import.meta.url));
  execFileSync('cc', ['-shared', '-fPIC', '-O1', '-o', library, source, '-ldl', '-lpthread']);
  writeFileSync(file, '');
  // With io_uring, Node would write without the C library.
  return { root, file, env: { LD_PRELOAD: library, TRACE_ROOT: root, TRACE_FILE: file, UV_USE_IO_URING: '0' } };
}

/** Hires on one chain, stores a file and stops. Each answer is a promise that must outlive any later power cut. */
async function paidSession(server, network, promise) {
  const session = await server.hire({ network });
  promise('a paid hire', async ({ api }) => {
    // A session that was open at the cut gets its receipt once the server has started.
    expect((await api.get(session.path)).status).toBe(200);
    await expect.poll(async () => (await api.get(`${session.path}/receipt`)).body.receipt?.payments).toHaveLength(1);
  });
  const content = randomBytes(20_000);
  expect((await session.put('/files/kept.bin', content)).status).toBe(200);
  promise('an upload', async ({ api }) => {
    expect((await api.get(`${session.path}/files/kept.bin`)).body).toEqual(content);
  });
  expect((await session.act({ type: 'press', keys: 'Tab' })).status).toBe(200);
  const { jws, receipt } = await session.stop();
  const recording = receipt.recording && (await session.get('/recording')).body;
  const events = await session.events();
  promise('a receipt', async ({ api }) => {
    expect((await api.get(`${session.path}/receipt`)).body.jws).toBe(jws);
    expect((await api.get(`${session.path}/events`)).body.events).toEqual(events);
    if (recording) expect((await api.get(`${session.path}/recording`)).body).toEqual(recording);
  });
}

async function keyAndFaucet(server, promise) {
  const { id, key } = (await server.api.post('/api/keys', { name: 'short-lived' })).body;
  expect((await server.as(key).get('/api/sessions')).status).toBe(200);
  expect((await server.api.delete(`/api/keys/${id}`)).status).toBe(204);
  promise('a revoked key', async ({ as }) => expect((await as(key).get('/api/sessions')).status).toBe(401));
  const address = `0x${randomBytes(20).toString('hex')}`;
  expect((await server.api.post('/api/faucet', { address })).status).toBe(200);
  promise('test money', async ({ chain }) => expect(await usdcBalance(chain, address)).toBe(100_000_000n));
}

/** Writes about 20 MB, so that Postgres's log passes into its next segment and a checkpoint is made. */
async function writeMuch({ api }, afterEach) {
  for (let round = 0; round < 20; round++) {
    const name = `skill-${round}`;
    const playbook = () => `# ${randomBytes(180_000).toString('base64')}\nsteps: [{type: wait, ms: 1}]\n`;
    const files = Object.fromEntries([0, 1, 2].map((index) => [`p${index}.yaml`, playbook()]));
    const head = `---\nname: ${name}\ndescription: Takes room\nplaybooks: [${Object.keys(files)}]\n---\nNothing.`;
    const answer = await api.post('/api/agents/default/skills', { files: { ...files, 'SKILL.md': head } });
    expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
    afterEach(name, round);
  }
}

/**
 * Runs the built command on an empty folder, from its first start to a backup, and records every write. `isLong` adds a
 * checkpoint, and a kill with the recovery after it.
 */
export async function recordRun({ isLong }) {
  const { root, file, env } = startTrace();
  const dataDir = join(root, 'home', 'data');
  const promises = [];
  const promise = (name, check) => promises.push({ name, check, at: statSync(file).size });

  let server = await serve(FLAGS, { dataDir, env });
  const { apiKey, chain, solana } = server;
  const identityOf = async ({ api }) => [
    (await api.get('/readyz')).body,
    (await api.get('/.well-known/jwks.json')).body,
  ];
  const identity = await identityOf(server);
  promise('the first start', async (again) => {
    expect([again.apiKey, again.chain.payTo, await identityOf(again)]).toEqual([apiKey, chain.payTo, identity]);
  });
  for (const { network } of [chain, solana]) await paidSession(server, network, promise);
  await keyAndFaucet(server, promise);
  if (isLong) {
    await writeMuch(server, (name, round) => {
      if (round % 2 === 0) return;
      promise('a skill', async ({ api }) => {
        expect((await api.get('/api/agents/default/skills')).body.skills.map((skill) => skill.name)).toContain(name);
      });
    });
    await server.stop('SIGKILL');
    server = await serve(FLAGS, { dataDir, env });
    promise('a start after a kill', () => {});
    for (const { network } of [solana, chain]) await paidSession(server, network, promise);
  }
  expect(await server.stop()).toBe(0);
  promise('a stop', () => {});
  const backup = await runCli(['db', 'backup', join(root, 'backups', 'one'), '--data-dir', dataDir], { env });
  expect(backup.code, backup.stderr).toBe(0);
  promise('a backup', (_server, image) => verifyBackup(join(image, 'backups', 'one')));

  // With nothing lost the model must give the real folder, or the trace has missed a write.
  const calls = parseTrace(readFileSync(file));
  const whole = scratchFolder();
  writeImage(replay(calls), whole, () => true);
  expect(spawnSync('diff', ['-rq', root, whole], { encoding: 'utf8' })).toMatchObject({ stdout: '', status: 0 });
  return { calls, promises };
}

/** The server runs in this process, because loading its code again for each cut would take most of the time. */
/** Recovery syncs every file, which proves nothing here and is slow on a disk. A container's memory folder may be tiny. */
function memoryFolder() {
  const { bavail = 0, bsize = 0 } = existsSync('/dev/shm') ? statfsSync('/dev/shm') : {};
  return bavail * bsize > 2 ** 30 ? '/dev/shm' : undefined;
}

async function startHere(dataDir) {
  const server = await startServer({ dataDir, port: 0, desktop: 'off', warm: 0, logLevel: 'error', env: {} });
  return { ...server, api: client(server.url, server.apiKey), as: (secret) => client(server.url, secret) };
}

/**
 * Cuts the power on the way to one of the answers, starts a server on what is left, and holds it to every answer given
 * before the cut. The seed picks the moment and what is lost. With `isAtAnswer` the cut comes just as that answer does.
 */
export async function cutPower({ calls, promises }, { seed, step, isAtAnswer }) {
  const random = randomFrom(seed);
  const countAt = (at) => calls.findLastIndex(({ end }) => end <= at) + 1;
  const [from, to] = [countAt(promises[step - 1]?.at ?? 0), countAt(promises[step].at)];
  const count = isAtAnswer ? to : from + Math.floor(random() * (to - from));
  const share = isAtAnswer ? 0 : [0, 0.2, 0.5, 0.9][Math.floor(random() * 4)];
  const image = scratchFolder(memoryFolder());
  writeImage(replay(calls.slice(0, count)), image, () => random() < share);

  const server = await startHere(join(image, 'home', 'data'));
  try {
    for (const { name, check, at } of promises) {
      if (countAt(at) > count) break;
      await Promise.resolve(check(server, image)).catch((cause) => {
        throw new Error(`A cut after call ${count}, with ${share} of the unsynced kept, lost ${name}.`, { cause });
      });
    }
    expect((await server.api.get('/api/ledger/check')).body).toMatchObject({ ok: true, problems: [] });
  } finally {
    await server.close();
    rmSync(image, { recursive: true, force: true });
  }
}
