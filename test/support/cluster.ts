import { randomBytes } from 'node:crypto';
import { afterAll } from 'vitest';
import { openDatabase } from '../../src/store/database.ts';
import { noChains, startChains } from './chains.ts';
import { newPostgresUrl, noPostgres } from './databases.ts';
import { noBrowser, serve, startCommand } from './server.ts';
import { cable, noRedis, noS3, startRedis, startS3 } from './services.ts';

export const noCluster = noBrowser || noPostgres || noRedis || noS3 || noChains;

/** Nothing resolves this name: tests ask each API node by its own address. */
export const PUBLIC_URL = 'http://agents.test';

const databases = [];
afterAll(() => Promise.all(databases.map((db) => db.destroy())));

/** Postgres, Redis, S3 and a chain under Base Sepolia's id, and the ways to start nodes on them. */
export async function startServices(moreFlags = []) {
  const [databaseUrl, redis, s3, { evm }] = await Promise.all([
    newPostgresUrl(),
    startRedis(),
    startS3(),
    startChains(),
  ]);
  const secret = () => randomBytes(32).toString('hex');
  const env = {
    ...s3.env,
    DATABASE_URL: databaseUrl,
    REDIS_URL: redis.url,
    AGENT_COMPUTER_MASTER_KEY: secret(),
    AGENT_COMPUTER_NODE_SECRET: secret(),
    AGENT_COMPUTER_OWNER_KEY: secret(),
    AGENT_COMPUTER_EVM_OPERATOR_KEY: evm.settings.operatorKey,
  };
  const money = ['--evm-network', 'base-sepolia', '--evm-rpc-url', evm.rpcUrl];
  const flags = ['--public-url', PUBLIC_URL, '--allow-unjailed', ...s3.flags, ...money, ...moreFlags];
  const db = await openDatabase({ kind: 'postgres', url: databaseUrl });
  databases.push(db);

  return {
    db,
    env,
    flags,
    redis,
    s3,
    evm,
    startApi: (more = []) => serve([...flags, ...more], { env, isBehindProxy: true }),
    async startRuntime(more = [], moreEnv = {}) {
      const toDatabase = await cable(databaseUrl);
      const options = { env: { ...env, DATABASE_URL: toDatabase.url, ...moreEnv } };
      const node = await startCommand(['node', '--json', '--port', '0', '--warm', '0', ...flags, ...more], options);
      return { ...node, toDatabase };
    },
    /** Which runtime node has a session. */
    nodeIdOf: async ({ id }) =>
      (await db.selectFrom('sessions').select('nodeId').where('id', '=', id).executeTakeFirst()).nodeId,
  };
}
