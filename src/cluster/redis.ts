import { Redis } from 'ioredis';
import { AgentComputerError, messageOf } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import type { Logger } from '../base/logger.ts';

/** Every key and channel begins with this. */
export const REDIS_PREFIX = 'agent-computer';

const RECONNECT_MS = 500;
const COMMAND_MS = 2000;

/** Nothing in Redis has to outlast it, so a command that cannot be sent fails at once, and its caller does without. */
export interface RedisLink {
  client: Redis;
  /** This connection waits out an outage instead, as BullMQ's workers require. */
  patient: Redis;
  publish(channel: string, message: string | Buffer): Promise<unknown>;
  /** Keeps one listener for each channel, also after a reconnection. Resolves once it listens, or Redis is down. */
  subscribe(channel: string, listener: (message: Buffer) => void, signal: AbortSignal): Promise<void>;
  /** Call before closing whatever uses it, so that nothing waits for a Redis that is down. */
  stopRetrying(): void;
  close(): void;
}

export async function openRedis(url: string, logger: Logger): Promise<RedisLink> {
  let isLeaving = false;
  // BullMQ copies this to the connections that it makes, which would otherwise try for ever after their close.
  const retryStrategy = (): number | null => (isLeaving ? null : RECONNECT_MS);
  const common = { lazyConnect: true, retryStrategy, keepAlive: 10_000 };
  const hasty = { ...common, enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: COMMAND_MS };
  const client = new Redis(url, hasty);
  const subscriber = new Redis(url, { ...hasty, autoResubscribe: false });
  const patient = new Redis(url, { ...common, maxRetriesPerRequest: null });
  const all = [client, subscriber, patient];
  const close = (): void => {
    client.removeAllListeners('close');
    for (const connection of all) connection.disconnect();
  };

  let problem: unknown;
  for (const connection of all) connection.on('error', (error) => (problem ??= error));
  await Promise.all(all.map((connection) => connection.connect())).catch((cause) => {
    close();
    const reason = messageOf(problem ?? cause) || 'connection refused';
    throw new AgentComputerError('invalid_setting', `Cannot reach Redis (${reason}): check REDIS_URL.`, { cause });
  });
  reportOutages(client, logger);

  const listeners = new Map<string, (message: Buffer) => void>();
  const listenTo = async (...names: string[]): Promise<void> => {
    if (names.length > 0) await subscriber.subscribe(...names).catch(ignoreError('subscribing'));
  };
  subscriber.on('ready', () => listenTo(...listeners.keys()));
  subscriber.on('messageBuffer', (name: Buffer, message: Buffer) => {
    try {
      listeners.get(name.toString())?.(message);
    } catch (err) {
      logger.warn({ err }, 'could not read a message from Redis');
    }
  });

  return {
    client,
    patient,
    close,
    stopRetrying() {
      isLeaving = true;
    },
    publish: (channel, message) =>
      client.publish(`${REDIS_PREFIX}:${channel}`, message).catch(ignoreError('publishing')),
    subscribe(channel, listener, signal) {
      const name = `${REDIS_PREFIX}:${channel}`;
      listeners.set(name, listener);
      signal.addEventListener('abort', () => {
        listeners.delete(name);
        subscriber.unsubscribe(name).catch(ignoreError('unsubscribing'));
      });
      return listenTo(name);
    },
  };
}

function reportOutages(client: Redis, logger: Logger): void {
  client.once('close', () => {
    logger.warn({}, 'lost Redis');
    client.once('ready', () => {
      logger.info({}, 'Redis is back');
      reportOutages(client, logger);
    });
  });
}
