import { ignoreError } from '../base/ignored-errors.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { RedisLink } from './redis.ts';
import { encodeRelayed, RESUBSCRIBE_MS, type Relayed, type Subscription, sessionChannel } from './relay-messages.ts';

const SUBSCRIPTION_LASTS_MS = 3 * RESUBSCRIBE_MS;

/** Publishes one session's events and public frames, once for all other nodes, and only while they are wanted. */
class Relay {
  readonly #redis: RedisLink;
  readonly #session: OpenSession;
  readonly #subscriptions = new Map<string, { subscription: Subscription; expiry: NodeJS.Timeout }>();
  #events: AbortController | undefined;
  #frames: { fps: number; stop: AbortController } | undefined;
  #lastFrame: Extract<Relayed, { kind: 'frame' }> | undefined;

  constructor(redis: RedisLink, session: OpenSession) {
    this.#redis = redis;
    this.#session = session;
  }

  hear(subscription: Subscription): void {
    const { from, after, fps, seenTs } = subscription;
    clearTimeout(this.#subscriptions.get(from)?.expiry);
    this.#subscriptions.delete(from);
    if (after !== null || fps > 0) {
      const lapse = (): void => this.hear({ ...subscription, after: null, fps: 0 });
      this.#subscriptions.set(from, { subscription, expiry: setTimeout(lapse, SUBSCRIPTION_LASTS_MS).unref() });
    }
    this.#adjust();
    // A still page sends no new frame, so a node that joined late, or missed one, is sent the last again.
    if (fps > 0 && this.#lastFrame && this.#lastFrame.frame.ts !== seenTs) this.#publish(this.#lastFrame);
  }

  #adjust(): void {
    const subscriptions = [...this.#subscriptions.values()].map(({ subscription }) => subscription);
    this.#session.remoteWatchers = subscriptions.reduce((sum, { watchers }) => sum + watchers, 0);
    const cursors = subscriptions.flatMap(({ after }) => after ?? []);
    if (cursors.length === 0) {
      this.#events?.abort();
      this.#events = undefined;
    } else if (!this.#events) {
      this.#events = new AbortController();
      this.#sendEvents(Math.min(...cursors), this.#events.signal).catch(ignoreError('relaying events'));
    }

    const fps = Math.max(0, ...subscriptions.map((subscription) => subscription.fps));
    const earlier = this.#frames;
    if (fps === (earlier?.fps ?? 0)) return;
    this.#frames = fps > 0 ? { fps, stop: new AbortController() } : undefined;
    // The new viewer starts first, so that the capture does not stop between the two.
    if (this.#frames) this.#sendFrames(fps, this.#frames.stop.signal).catch(ignoreError('relaying frames'));
    else this.#lastFrame = undefined;
    earlier?.stop.abort();
  }

  async #sendEvents(after: number, signal: AbortSignal): Promise<void> {
    for await (const event of this.#session.log.follow(after, signal)) await this.#publish({ kind: 'event', event });
  }

  /** Sends the frames that a stranger sees, so what a person does while in control never reaches Redis. */
  async #sendFrames(fps: number, signal: AbortSignal): Promise<void> {
    for await (const frame of this.#session.frames.follow({ id: undefined, fps, signal, isWatcher: false })) {
      this.#lastFrame = { kind: 'frame', frame, activity: this.#session.activity };
      await this.#publish(this.#lastFrame);
    }
  }

  #publish(message: Relayed): Promise<unknown> {
    return this.#redis.publish(sessionChannel(this.#session.record.id), encodeRelayed(message));
  }
}

/** Returns the listener for other nodes' subscriptions to this node's sessions. */
export function relayOnDemand(redis: RedisLink, sessions: Sessions): (message: Buffer) => void {
  const relays = new WeakMap<OpenSession, Relay>();
  return (message) => {
    const subscription: Subscription = JSON.parse(message.toString());
    const session = sessions.findOpen(subscription.sessionId);
    if (!session) return;
    const relay = relays.get(session) ?? new Relay(redis, session);
    relays.set(session, relay);
    relay.hear(subscription);
  };
}
