import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { S3mini } from 's3mini';
import { fetch } from 'undici';
import { afterAll } from 'vitest';
import { freePort } from './loopback.ts';
import { skipWithout } from './programs.ts';
import { scratchFolder } from './scratch.ts';

// What several nodes share besides Postgres, each the real program, on loopback.

const runs = (program, ...args) => !spawnSync(program, args, { stdio: 'ignore' }).error;
const redisProgram = ['valkey-server', 'redis-server'].find((name) => runs(name, '--version'));

export const noRedis = skipWithout('Valkey or Redis', redisProgram);
export const noS3 = skipWithout('SeaweedFS (weed)', runs('weed', 'version'));

const START_MS = 90_000;

const closers = [];
afterAll(() => Promise.all(closers.splice(0).map((close) => close())));

/** Starts a program, waits until `isUp` stops throwing, and returns the way to kill it. */
async function launch(program, args, isUp) {
  const child = spawn(program, args, { cwd: scratchFolder(), stdio: ['ignore', 'ignore', 'pipe'] });
  let errors = '';
  child.stderr.on('data', (text) => {
    errors = (errors + text).slice(-2000);
  });
  const exited = once(child, 'exit');
  const kill = () => {
    child.kill('SIGKILL');
    return exited;
  };
  closers.push(kill);
  for (const giveUpAt = Date.now() + START_MS; ; await sleep(100)) {
    const problem = await isUp().then(() => null, String);
    if (problem === null) return kill;
    if (child.exitCode !== null || Date.now() > giveUpAt)
      throw new Error(`${program} did not start: ${problem}\n${errors}`);
  }
}

/** It saves nothing, so after `stop` and `start` it is empty. */
export async function startRedis() {
  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  async function ask(use) {
    const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null }).on('error', () => {});
    await client.connect();
    return use(client).finally(() => client.disconnect());
  }
  const redis = { url, ask };
  redis.start = async () => {
    const args = ['--port', String(port), '--bind', '127.0.0.1', '--save', ''];
    redis.stop = await launch(redisProgram, args, () => ask((client) => client.ping()));
  };
  await redis.start();
  return redis;
}

/** An S3 server that checks signatures, with one empty bucket. `flags` and `env` make a server use it. */
export async function startS3() {
  const dir = scratchFolder();
  const [accessKey, secretKey, bucket] = ['test-access-key', 'test-secret-key', 'sessions'];
  const identities = [{ name: 'test', credentials: [{ accessKey, secretKey }], actions: ['Admin', 'Read', 'Write'] }];
  writeFileSync(join(dir, 's3.json'), JSON.stringify({ identities }));
  const ports = {};
  for (const part of ['master', 'volume', 'filer', 's3']) {
    for (const name of [`${part}.port`, `${part}.port.grpc`]) {
      do ports[name] = await freePort();
      while (new Set(Object.values(ports)).size < Object.keys(ports).length);
    }
  }
  const settings = {
    ...ports,
    dir,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    s3: true,
    's3.config': join(dir, 's3.json'),
    's3.port.iceberg': 0,
    's3.localSocket': join(dir, 's3.sock'),
    'filer.localSocket': join(dir, 'filer.sock'),
    'master.telemetry': false,
    'master.volumeSizeLimitMB': 64,
    'master.raftHashicorp': true,
    'master.electionTimeout': '1s',
    'volume.max': 20,
    'volume.minFreeSpace': '100MiB',
  };
  const endpoint = `http://127.0.0.1:${ports['s3.port']}`;
  const credentials = { accessKeyId: accessKey, secretAccessKey: secretKey };
  const client = new S3mini({
    ...credentials,
    endpoint: `${endpoint}/${bucket}`,
    region: 'us-east-1',
    requestAbortTimeout: 5000,
    fetch,
  });
  const args = ['server', ...Object.entries(settings).map(([name, value]) => `-${name}=${value}`)];
  // It answers before it can store anything.
  await launch('weed', args, async () => {
    await client.createBucket();
    await client.putObject('probe', 'x');
    return client.deleteObject('probe');
  });
  return {
    location: { bucket, prefix: '', endpoint, region: 'us-east-1', ...credentials },
    flags: ['--store', `s3://${bucket}/service`, '--s3-endpoint', endpoint],
    env: { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey },
    keys: async () => (await client.listObjects()).map(({ Key }) => Key),
  };
}

/** A way to a server. After `cut` nothing passes and no connection closes; after `unplug` each one is reset. */
export async function cable(targetUrl) {
  const url = new URL(targetUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set();
  let [isCut, isUnplugged] = [false, false];
  const server = createServer((near) => {
    if (isUnplugged) return near.destroy();
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('data', (chunk) => to.write(chunk)).on('error', () => {});
      from.on('close', () => sockets.delete(from) && to.destroySoon());
      if (isCut) from.pause();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  url.port = String(server.address().port);
  const set = (cut) => {
    [isCut, isUnplugged] = [cut, false];
    for (const socket of sockets) socket[cut ? 'pause' : 'resume']();
  };
  const unplug = () => {
    isUnplugged = true;
    for (const socket of sockets) socket.destroy();
  };
  return { url: url.href, cut: () => set(true), unplug, mend: () => set(false) };
}
