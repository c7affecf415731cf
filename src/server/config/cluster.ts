import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { AgentComputerError } from '../../base/errors.ts';
import type { ClusterPlan } from '../../cluster/several-nodes.ts';
import { flagOf } from './flags.ts';
import type { MoneyPlan } from './money.ts';
import type { Settings } from './settings.ts';

const LEAST_SECRET_LENGTH = 32;

/** What would make two nodes tell a hirer different things. */
const SHARED: (keyof Settings)[] = [
  'publicUrl',
  'price',
  'threePrice',
  'evmNetwork',
  'evmPayTo',
  'solanaNetwork',
  'solanaPayTo',
  'anchor',
  'model',
  'store',
  'retentionHours',
  'recordingHours',
  'sessionsPerHirer',
];

/** Undefined for one process. Everything that several nodes need and lack is named at once. */
export function planCluster(settings: Settings, money: MoneyPlan, isRuntime: boolean): ClusterPlan | undefined {
  const variable = (name: string): string => settings.env[name]?.trim() ?? '';
  const [redisUrl, secret] = [variable('REDIS_URL'), variable('AGENT_COMPUTER_NODE_SECRET')];
  if (!redisUrl && !isRuntime) return undefined;
  const needs: [unknown, string][] = [
    [/^rediss?:\/\//i.test(redisUrl), 'REDIS_URL, beginning with redis:// or rediss://'],
    [variable('DATABASE_URL'), 'DATABASE_URL, since they share one Postgres'],
    [variable('AGENT_COMPUTER_MASTER_KEY'), 'AGENT_COMPUTER_MASTER_KEY, the same 64 hex digits on each'],
    [
      /^[!-~]+$/.test(secret) && secret.length >= LEAST_SECRET_LENGTH,
      `AGENT_COMPUTER_NODE_SECRET, the same on each: ${LEAST_SECRET_LENGTH} or more ASCII characters, with no space`,
    ],
    [settings.publicUrl, '--public-url, the one address in links and receipts'],
    [settings.store, '--store, a bucket or a folder that all of them reach'],
    [money.chains.kind !== 'local', '--price 0 or a public network, since local test chains live in one process'],
  ];
  const missing = needs.filter(([isMet]) => !isMet).map(([, what]) => `\n  - ${what}`);
  if (missing.length > 0) {
    const otherwise = isRuntime ? '' : '\nTo run as one process, unset REDIS_URL.';
    throw new AgentComputerError('invalid_setting', `Several nodes also need:${missing.join('')}${otherwise}`);
  }
  const terms = Object.fromEntries(SHARED.map((key) => [flagOf(key), String(settings[key] ?? '')]));
  return { isRuntime, redisUrl, secret, terms };
}

/** Where the other nodes reach this one. In a container that listens on every address, that is the container's own. */
export function nodeUrlOf({ nodeUrl, host }: Settings, { localUrl, port }: { localUrl: string; port: number }): string {
  if (nodeUrl) return nodeUrl;
  if (!['0.0.0.0', '::'].includes(host)) return localUrl;
  const outward = Object.values(networkInterfaces())
    .flatMap((list = []) => list)
    .filter(({ internal, scopeid }) => !internal && !scopeid);
  const { address } = outward.find(({ family }) => family === 'IPv4') ?? (host === '::' ? outward[0] : undefined) ?? {};
  return address ? `http://${isIPv6(address) ? `[${address}]` : address}:${port}` : localUrl;
}
