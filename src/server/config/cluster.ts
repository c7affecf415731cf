import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { ClusterPlan } from '../../cluster/several-nodes.ts';
import type { MoneyPlan } from './money.ts';
import { flagName, invalidSetting, type Setting } from './setting.ts';
import { findDatabaseUrl, readVariable, SETTINGS, type Settings } from './settings.ts';

const MIN_SECRET_LENGTH = 32;

/** Returns `undefined` for one process. An error names everything that is lacking, so that one try is enough. */
export function planCluster(settings: Settings, money: MoneyPlan, isRuntime: boolean): ClusterPlan | undefined {
  const variable = (name: string): string => readVariable(settings.env, name) ?? '';
  const [redisUrl, secret] = [variable('REDIS_URL'), variable('AGENT_COMPUTER_NODE_SECRET')];
  if (!redisUrl && !isRuntime) return undefined;
  const needs: [unknown, string][] = [
    [/^rediss?:\/\//i.test(redisUrl), 'REDIS_URL, beginning with redis:// or rediss://'],
    [findDatabaseUrl(settings.env), 'DATABASE_URL, since they share one Postgres'],
    [variable('AGENT_COMPUTER_MASTER_KEY'), 'AGENT_COMPUTER_MASTER_KEY, the same 64 hex digits on each'],
    [
      /^[!-~]+$/.test(secret) && secret.length >= MIN_SECRET_LENGTH,
      `AGENT_COMPUTER_NODE_SECRET, the same on each: ${MIN_SECRET_LENGTH} or more ASCII characters, with no space`,
    ],
    [settings.publicUrl, '--public-url, the one address in links and receipts'],
    [settings.store, '--store, a bucket or a folder that all of them reach'],
    [money.chains.kind !== 'local', '--price 0 or a public network, since local test chains live in one process'],
  ];
  const missing = needs.filter(([isMet]) => !isMet).map(([, what]) => `\n  - ${what}`);
  if (missing.length > 0) {
    const otherwise = isRuntime ? '' : '\nTo run as one process, unset REDIS_URL.';
    throw invalidSetting(`Several nodes also need:${missing.join('')}${otherwise}`);
  }
  const table: Record<string, Setting> = SETTINGS;
  const shared = Object.entries(settings).filter(([key]) => table[key]?.isShared);
  const terms = Object.fromEntries(shared.map(([key, value]) => [flagName(key), String(value ?? '')]));
  return { isRuntime, redisUrl, secret, terms };
}

/** Returns the URL at which other nodes reach this one. A node that listens on every address gives an outward one. */
export function chooseNodeUrl(
  { nodeUrl, host }: Settings,
  { localUrl, port }: { localUrl: string; port: number },
): string {
  if (nodeUrl) return nodeUrl;
  if (!['0.0.0.0', '::'].includes(host)) return localUrl;
  const outward = Object.values(networkInterfaces())
    .flatMap((list = []) => list)
    .filter(({ internal, scopeid }) => !internal && !scopeid);
  const { address } = outward.find(({ family }) => family === 'IPv4') ?? (host === '::' ? outward[0] : undefined) ?? {};
  return address ? `http://${isIPv6(address) ? `[${address}]` : address}:${port}` : localUrl;
}
