// Starts API and runtime nodes on one Postgres, one Redis, one folder and one local chain.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { systemClock } from '../../dist/base/clock.js';
import { openLocalEvm } from '../../dist/commerce/local/local-evm.js';
import { freePort } from '../peer.js';
import { databaseEnv } from '../postgres.js';
import { startProduct } from '../product.js';

const FUNDS = 1_000_000_000n;
const newSecret = () => randomBytes(32).toString('hex');

async function startRedis(folder, atEnd) {
  const program = ['valkey-server', 'redis-server'].find((name) => !spawnSync(name, ['--version']).error);
  if (!program) throw new Error('Several nodes need valkey-server or redis-server on the PATH.');
  const port = await freePort();
  const child = spawn(program, ['--port', String(port), '--bind', '127.0.0.1', '--save', ''], { cwd: folder });
  const exited = once(child, 'exit');
  atEnd(() => child.kill('SIGKILL') && exited);
  await new Promise((ready, failed) => {
    child.stdout.on('data', (text) => text.includes('Ready to accept') && ready());
    exited.then(() => failed(new Error(`${program} stopped while starting.`)));
  });
  return `redis://127.0.0.1:${port}`;
}

/** Returns every node, and a product whose hires go to each API node in turn. */
export async function startNodes(count, { dataDir: folder, more, ...settings }, atEnd) {
  const [operatorKey, payTo] = [newSecret(), `0x${randomBytes(20).toString('hex')}`];
  const evm = await openLocalEvm(folder, operatorKey, systemClock);
  atEnd(evm.close);
  const env = {
    ...(await databaseEnv('postgres', atEnd)),
    REDIS_URL: await startRedis(folder, atEnd),
    AGENT_COMPUTER_MASTER_KEY: newSecret(),
    AGENT_COMPUTER_NODE_SECRET: newSecret(),
    AGENT_COMPUTER_OWNER_KEY: newSecret(),
    AGENT_COMPUTER_EVM_OPERATOR_KEY: `0x${operatorKey}`,
  };
  const shared = ['--public-url', 'http://agents.test', '--store', join(folder, 'store'), '--drain-seconds', '0'];
  shared.push('--evm-network', 'base-sepolia', '--evm-rpc-url', evm.rpcUrl, '--evm-pay-to', payTo);
  const servers = [];
  for (const command of ['serve', 'node'].flatMap((each) => Array(count).fill(each))) {
    const dataDir = join(folder, `${command}-${servers.length}`);
    mkdirSync(dataDir);
    const server = await startProduct({
      ...settings,
      command,
      dataDir,
      env,
      port: await freePort(),
      more: [...more, ...shared],
    });
    atEnd(server.close);
    servers.push(server);
  }
  const [first] = servers;
  const { asset: usdc } = evm.chain.tokens[0];
  await evm.mint((await first.get('/api/wallet')).balances[0].address, usdc, FUNDS);
  let hires = 0;
  const hire = (...request) => servers[hires++ % count].hire(...request);
  return { servers, product: { ...first, hire, chain: { rpcUrl: evm.rpcUrl, usdc, payTo } } };
}
