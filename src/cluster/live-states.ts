import { ignoreError } from '../base/ignored-errors.ts';
import type { LiveState } from '../sessions/watchable.ts';
import { REDIS_PREFIX, type RedisLink } from './redis.ts';

const RENEW_MS = 3000;
const LASTS_MS = 10_000;

const keyOf = (sessionId: string): string => `${REDIS_PREFIX}:live:${sessionId}`;

/** Finds nothing while Redis is down. Lists then show no holder and no watchers, and are otherwise right. */
export async function readLiveStates({ client }: RedisLink, ids: string[]): Promise<Map<string, LiveState>> {
  const texts = ids.length > 0 ? await client.mget(ids.map(keyOf)).catch(ignoreError('reading live states')) : [];
  return new Map(ids.flatMap((id, index) => (texts?.[index] ? [[id, JSON.parse(texts[index])]] : [])));
}

/** Returns a function that tells other nodes the states of this node's sessions. It writes those that changed or are old. */
export function createLiveStateWriter({ client }: RedisLink): (states: Map<string, LiveState>) => Promise<void> {
  const written = new Map<string, { text: string; at: number }>();
  return async (states) => {
    for (const id of written.keys()) if (!states.has(id)) written.delete(id);
    const writes = [...states].map(async ([id, state]) => {
      const [text, at, last] = [JSON.stringify(state), Date.now(), written.get(id)];
      if (last?.text === text && at - last.at < RENEW_MS) return;
      await client.set(keyOf(id), text, 'PX', LASTS_MS);
      written.set(id, { text, at });
    });
    await Promise.allSettled(writes);
  };
}
