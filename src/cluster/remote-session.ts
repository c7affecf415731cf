import type { ConnectionLimit } from '../base/connection-limit.ts';
import { repeat } from '../base/repeat.ts';
import { createViewerLimit } from '../media/media.ts';
import type { SignedCheckpoint } from '../protocol/proofs.ts';
import { createCheckpointSigner } from '../provenance/checkpoints.ts';
import type { Dependencies } from '../sessions/dependencies.ts';
import type { SessionRecord } from '../sessions/records.ts';
import type { Watchable } from '../sessions/watchable.ts';
import { readLiveStates } from './live-states.ts';
import type { RedisLink } from './redis.ts';
import {
  decodeRelayed,
  RESUBSCRIBE_MS,
  type Subscription,
  sessionChannel,
  subscriptionChannel,
} from './relay-messages.ts';
import { RemoteFrames } from './remote-frames.ts';
import { RemoteLog } from './remote-log.ts';

type Deps = Pick<Dependencies, 'clock' | 'db' | 'issuer' | 'logger' | 'media' | 'nodeId' | 'signingKeys'>;

type Address = Pick<SessionRecord, 'id' | 'nodeId'>;

/** A session that another node runs, as its viewers on this node share it. */
class RemoteSession implements Watchable {
  readonly frames = new RemoteFrames(() => this.#subscribe());
  readonly log: RemoteLog;
  readonly media = {
    admitViewer: (_: boolean, signal: AbortSignal): void =>
      this.#viewers.acquire(signal, { allowance: -this.#watchersElsewhere }),
  };
  readonly checkpoint: () => Promise<SignedCheckpoint>;
  activity = '';
  readonly #deps: Deps;
  readonly #redis: RedisLink;
  readonly #address: Address;
  readonly #listening: Promise<void>;
  readonly #viewers: ConnectionLimit;
  #watchersElsewhere = 0;

  constructor(deps: Deps, redis: RedisLink, address: Address, signal: AbortSignal) {
    const { id: sessionId } = address;
    this.#deps = deps;
    this.#redis = redis;
    this.#address = address;
    this.#viewers = createViewerLimit(deps.media.maxViewers);
    this.log = new RemoteLog(deps.db, sessionId, () => this.#subscribe());
    this.checkpoint = createCheckpointSigner(deps.db, deps.signingKeys, { issuer: deps.issuer, sessionId });
    this.#listening = redis.subscribe(sessionChannel(sessionId), (message) => this.#hear(message), signal);
    repeat(deps, RESUBSCRIBE_MS, signal, async () => {
      await Promise.all([this.#subscribe(), this.countWatchers(), this.log.isFollowed && this.log.catchUp()]);
    });
  }

  async countWatchers(): Promise<void> {
    const { id } = this.#address;
    const watchers = (await readLiveStates(this.#redis, [id])).get(id)?.watchers ?? 0;
    this.#watchersElsewhere = Math.max(0, watchers - this.#viewers.count());
  }

  #hear(encoded: Buffer): void {
    const message = decodeRelayed(encoded);
    if (message.kind === 'event') this.log.hear(message.event);
    if (message.kind !== 'frame') return;
    this.activity = message.activity;
    this.frames.hear(message.frame);
  }

  async #subscribe(): Promise<void> {
    await this.#listening;
    const after = this.log.isFollowed ? this.log.size : null;
    const subscription: Subscription = {
      sessionId: this.#address.id,
      from: this.#deps.nodeId,
      after,
      ...this.frames.subscription,
    };
    await this.#redis.publish(subscriptionChannel(this.#address.nodeId), JSON.stringify(subscription));
  }
}

/** Returns a function that watches another node's session until a signal aborts. */
export function createRemoteWatcher(deps: Deps, redis: RedisLink) {
  const watched = new Map<string, { session: RemoteSession; users: number; closing: AbortController }>();

  function open(address: Address) {
    const closing = new AbortController();
    return { session: new RemoteSession(deps, redis, address, closing.signal), users: 0, closing };
  }

  return async (address: Address, signal: AbortSignal): Promise<Watchable> => {
    signal.throwIfAborted();
    const entry = watched.get(address.id) ?? open(address);
    watched.set(address.id, entry);
    entry.users++;
    signal.addEventListener('abort', () => {
      if (--entry.users > 0) return;
      watched.delete(address.id);
      entry.closing.abort();
    });
    await entry.session.countWatchers();
    return entry.session;
  };
}
