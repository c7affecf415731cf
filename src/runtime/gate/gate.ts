import type { Clock } from '../../base/clock.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Notifier } from '../../base/notifier.ts';
import type { LeaseLimits } from '../../ports/control.ts';
import type { Actor, ControlState, QueuePlace } from '../../protocol/control.ts';

export const PERSON_GRANT_MS = 30_000;
const MAX_WAITING = 100;

/** The right to give input. Its signal aborts, with the reason, the moment that right is lost. */
export interface Grant {
  readonly actor: Actor;
  readonly fence: number;
  readonly signal: AbortSignal;
}

/** A request to hold the gate: for one action, for an agent's turn, or for a person. */
export interface GateRequest {
  readonly actor: Actor;
  readonly span: 'action' | 'turn' | 'person';
  readonly limits?: LeaseLimits;
}

/** These totals survive a takeover, so that a holder which was preempted does not get its full time again. */
interface RequestStats {
  heldMs: number;
  calls: number;
}

interface ActiveGrant {
  request: GateRequest;
  grant: Grant;
  revoke: AbortController;
  since: number;
  expiresAt: number;
}

/** Decides who may give input. The gate has one holder at a time, and every change of holder is synchronous. */
export class Gate {
  readonly changes = new Notifier();
  readonly #clock: Clock;
  readonly #onHandover: (from: GateRequest | undefined, to: GateRequest | undefined) => void;
  readonly #stats = new WeakMap<GateRequest, RequestStats>();
  #active: ActiveGrant | undefined;
  #waiting: GateRequest[] = [];
  #lastFence = 0;
  #pauses = 0;
  #closedBy: AgentComputerError | undefined;

  constructor(clock: Clock, onHandover: (from: GateRequest | undefined, to: GateRequest | undefined) => void) {
    this.#clock = clock;
    this.#onHandover = onHandover;
  }

  get lastFence(): number {
    return this.#lastFence;
  }

  state(): ControlState {
    return { holder: this.#active?.request.actor ?? null, waiting: this.#waiting.map(({ actor }) => actor) };
  }

  holder(): GateRequest | undefined {
    return this.#active?.request;
  }

  findGrant(request: GateRequest): Grant | undefined {
    return this.#active?.request === request ? this.#active.grant : undefined;
  }

  getPlace(request: GateRequest): QueuePlace {
    const grant = this.findGrant(request);
    if (grant) return { state: 'held', fence: grant.fence };
    const position = this.#waiting.indexOf(request) + 1;
    return position > 0 ? { state: 'waiting', position } : { state: 'ended' };
  }

  /** Joins the queue. An action waits only behind other actions. */
  join(request: GateRequest): void {
    if (this.#closedBy) throw this.#closedBy;
    const holder = this.holder();
    if (request.span === 'action' && holder && holder.span !== 'action') throw heldBy(holder.actor);
    if (this.#waiting.length >= MAX_WAITING) {
      const message = `${MAX_WAITING} actions and turns are waiting already. Send them one by one.`;
      throw new AgentComputerError('rate_limited', message);
    }
    this.#waiting.push(request);
    if (holder) this.changes.notifyAll();
    else this.#passTo(this.#waiting.shift());
  }

  async granted(request: GateRequest, signal?: AbortSignal): Promise<Grant> {
    await this.changes.until(() => !this.#waiting.includes(request), Number.POSITIVE_INFINITY, signal);
    const grant = this.findGrant(request);
    if (grant) return grant;
    if (this.#waiting.includes(request)) return this.granted(request, signal);
    throw this.refusal();
  }

  refusal(): AgentComputerError {
    const holder = this.holder();
    return this.#closedBy ?? (holder ? heldBy(holder.actor) : lostControl());
  }

  leave(request: GateRequest): void {
    this.#waiting = this.#waiting.filter((each) => each !== request);
    if (this.holder() === request) this.#passTo(this.#waiting.shift());
    this.changes.notifyAll();
  }

  /** Gives a person the gate. A preempted turn goes to the head of the queue. */
  preempt(person: Actor, mayReplacePerson = false): Grant {
    if (this.#closedBy) throw this.#closedBy;
    const holder = this.holder();
    if (holder?.span === 'person' && holder.actor.id !== person.id && !mayReplacePerson) throw heldBy(holder.actor);
    if (holder?.span === 'turn') this.#waiting.unshift(holder);
    return (this.#passTo({ actor: person, span: 'person' }) as ActiveGrant).grant;
  }

  /** Renews and returns the person's grant, if they still hold that fence. */
  renew(person: Actor, fence: number): Grant | undefined {
    const active = this.#active;
    if (active?.request.span !== 'person' || active.request.actor.id !== person.id) return undefined;
    if (active.grant.fence !== fence) return undefined;
    this.touch(active.request);
    return active.grant;
  }

  touch(request: GateRequest): void {
    if (this.#active?.request === request) this.#active.expiresAt = this.#clock.now() + ttlOf(request);
  }

  async keepAlive<T>(request: GateRequest, work: () => Promise<T>): Promise<T> {
    const stats = this.#getStats(request);
    stats.calls += 1;
    try {
      return await work();
    } finally {
      stats.calls -= 1;
      this.touch(request);
      this.changes.notifyAll();
    }
  }

  pause(): () => void {
    let isPaused = true;
    this.#pauses += 1;
    return () => {
      if (isPaused) this.#pauses -= 1;
      isPaused = false;
      this.changes.notifyAll();
    };
  }

  /** Resolves when input may be sent; `signal` must include the grant's own. */
  async unpaused(signal: AbortSignal): Promise<void> {
    await this.changes.until(() => this.#pauses === 0, Number.POSITIVE_INFINITY, signal);
    signal.throwIfAborted();
  }

  close(reason: AgentComputerError): void {
    this.#closedBy ??= reason;
    this.#waiting = [];
    this.#active?.revoke.abort(reason);
    this.#active = undefined;
    this.changes.notifyAll();
  }

  #passTo(request: GateRequest | undefined): ActiveGrant | undefined {
    const previous = this.#active;
    const now = this.#clock.now();
    if (previous) this.#getStats(previous.request).heldMs += now - previous.since;
    const revoke = new AbortController();
    const active = request && {
      request,
      revoke,
      grant: { actor: request.actor, fence: ++this.#lastFence, signal: revoke.signal },
      since: now,
      expiresAt: now + ttlOf(request),
    };
    this.#active = active;
    if (request && request.span !== 'action') this.#waiting = this.#waiting.filter(({ span }) => span !== 'action');
    const isTakenAway = request?.span === 'person' && request.actor.id !== previous?.request.actor.id;
    previous?.revoke.abort(previous.request.span === 'person' ? staleFence(isTakenAway) : this.refusal());
    if (active && Number.isFinite(active.expiresAt)) this.#expire(active).catch(ignoreError('timing a grant'));
    if (active && request.limits) this.#yieldWhenDue(active, request.limits).catch(ignoreError('timing a lease'));
    this.#onHandover(previous?.request, request);
    this.changes.notifyAll();
    return active;
  }

  async #expire(active: ActiveGrant): Promise<void> {
    while (this.#clock.now() < active.expiresAt) {
      await this.#clock.sleep(active.expiresAt - this.#clock.now(), active.grant.signal);
      active.grant.signal.throwIfAborted();
      if (this.#getStats(active.request).calls > 0) this.touch(active.request);
    }
    this.leave(active.request);
  }

  /** Requeues a holder whose time is up if another waits, so nobody starves. A running call gets one more TTL. */
  async #yieldWhenDue({ request, grant: { signal } }: ActiveGrant, { ttlMs, maxHoldMs }: LeaseLimits): Promise<void> {
    const stats = this.#getStats(request);
    const isWanted = (): boolean => this.#waiting.length > 0;
    if (stats.heldMs < maxHoldMs) await this.#clock.sleep(maxHoldMs - stats.heldMs, signal);
    do {
      await this.changes.until(isWanted, Number.POSITIVE_INFINITY, signal);
      const quiet = this.changes.until(() => stats.calls === 0, Number.POSITIVE_INFINITY, signal);
      await Promise.race([quiet, this.#clock.sleep(ttlMs, signal)]);
      signal.throwIfAborted();
    } while (!isWanted());
    this.#waiting.push(request);
    this.#passTo(this.#waiting.shift());
    stats.heldMs = 0;
  }

  #getStats(request: GateRequest): RequestStats {
    const stats = this.#stats.get(request) ?? { heldMs: 0, calls: 0 };
    this.#stats.set(request, stats);
    return stats;
  }
}

function ttlOf({ span, limits }: GateRequest): number {
  return span === 'person' ? PERSON_GRANT_MS : (limits?.ttlMs ?? Number.POSITIVE_INFINITY);
}

export function heldBy(holder: Actor): AgentComputerError {
  const messages: Record<Actor['kind'], string> = {
    person: 'A person has control of this computer. Wait until they hand it back.',
    agent: 'The agent has control of this computer. Wait until it has finished, or take over.',
    caller: 'Another caller has control of this computer. Try again.',
  };
  return new AgentComputerError('control_held', messages[holder.kind], { detail: { holder } });
}

export function lostControl(): AgentComputerError {
  return new AgentComputerError(
    'control_held',
    'Control has changed hands, and the page may have too. Observe it again.',
  );
}

export function staleFence(isTakenAway = false): AgentComputerError {
  const ended = 'That grant of control has ended. Take over again for a new fence.';
  return new AgentComputerError('stale_fence', isTakenAway ? 'The hirer has taken control.' : ended);
}
