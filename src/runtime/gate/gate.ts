import type { Clock } from '../../base/clock.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { Changes, ignore } from '../../base/waiting.ts';
import type { LeaseLimits } from '../../ports/control.ts';
import type { Actor, ControlState, Place } from '../../protocol/control.ts';

export const PERSON_GRANT_MS = 30_000;
const MAX_WAITING = 100;

/** The right to give input. Its signal aborts, with the reason, the moment that right is lost. */
export interface Grant {
  readonly actor: Actor;
  readonly fence: number;
  readonly signal: AbortSignal;
}

/** A place at the gate: for one action, for a whole run, or for a person. */
export interface Claim {
  readonly actor: Actor;
  readonly span: 'action' | 'turn' | 'person';
  readonly limits?: LeaseLimits;
}

/** What a claim has had of the gate. It outlasts a takeover, which must not give a holder its time anew. */
interface Use {
  heldMs: number;
  calls: number;
}

interface Holding {
  claim: Claim;
  grant: Grant;
  revoke: AbortController;
  since: number;
  expiresAt: number;
}

/** Decides who may give input. It has one holder, and every change of holder is one synchronous step. */
export class Gate {
  readonly changes = new Changes();
  readonly #clock: Clock;
  readonly #onHandover: (from: Claim | undefined, to: Claim | undefined) => void;
  readonly #uses = new WeakMap<Claim, Use>();
  #holding: Holding | undefined;
  #waiting: Claim[] = [];
  #lastFence = 0;
  #pauses = 0;
  #closedBy: AgentComputerError | undefined;

  constructor(clock: Clock, onHandover: (from: Claim | undefined, to: Claim | undefined) => void) {
    this.#clock = clock;
    this.#onHandover = onHandover;
  }

  get lastFence(): number {
    return this.#lastFence;
  }

  state(): ControlState {
    return { holder: this.#holding?.claim.actor ?? null, waiting: this.#waiting.map(({ actor }) => actor) };
  }

  holder(): Claim | undefined {
    return this.#holding?.claim;
  }

  grantOf(claim: Claim): Grant | undefined {
    return this.#holding?.claim === claim ? this.#holding.grant : undefined;
  }

  placeOf(claim: Claim): Place {
    const grant = this.grantOf(claim);
    if (grant) return { state: 'held', fence: grant.fence };
    const position = this.#waiting.indexOf(claim) + 1;
    return position > 0 ? { state: 'waiting', position } : { state: 'ended' };
  }

  /** Joins the queue. An action waits only behind other actions. */
  join(claim: Claim): void {
    if (this.#closedBy) throw this.#closedBy;
    const holder = this.holder();
    if (claim.span === 'action' && holder && holder.span !== 'action') throw heldBy(holder.actor);
    if (this.#waiting.length >= MAX_WAITING) {
      const message = `${MAX_WAITING} actions and turns are waiting already. Send them one by one.`;
      throw new AgentComputerError('rate_limited', message);
    }
    this.#waiting.push(claim);
    if (holder) this.changes.notify();
    else this.#passTo(this.#waiting.shift());
  }

  /** Waits until a claim that has joined holds the gate. */
  async granted(claim: Claim, signal?: AbortSignal): Promise<Grant> {
    await this.changes.until(() => !this.#waiting.includes(claim), Number.POSITIVE_INFINITY, signal);
    const grant = this.grantOf(claim);
    if (grant) return grant;
    if (this.#waiting.includes(claim)) return this.granted(claim, signal);
    throw this.refusal();
  }

  /** Why someone who does not hold the gate may not act. */
  refusal(): AgentComputerError {
    const holder = this.holder();
    return this.#closedBy ?? (holder ? heldBy(holder.actor) : lostControl());
  }

  leave(claim: Claim): void {
    this.#waiting = this.#waiting.filter((each) => each !== claim);
    if (this.holder() === claim) this.#passTo(this.#waiting.shift());
    this.changes.notify();
  }

  /** A turn that is preempted goes to the head of the queue. Another person's grant is replaced only on request. */
  preempt(person: Actor, mayReplacePerson = false): Grant {
    if (this.#closedBy) throw this.#closedBy;
    const holder = this.holder();
    if (holder?.span === 'person' && holder.actor.id !== person.id && !mayReplacePerson) throw heldBy(holder.actor);
    if (holder?.span === 'turn') this.#waiting.unshift(holder);
    return (this.#passTo({ actor: person, span: 'person' }) as Holding).grant;
  }

  /** The person's grant, renewed, if they still hold that fence. */
  renew(person: Actor, fence: number): Grant | undefined {
    const holding = this.#holding;
    if (holding?.claim.span !== 'person' || holding.claim.actor.id !== person.id) return undefined;
    if (holding.grant.fence !== fence) return undefined;
    this.touch(holding.claim);
    return holding.grant;
  }

  /** Puts off the expiry of a claim that holds the gate. For any other it does nothing. */
  touch(claim: Claim): void {
    if (this.#holding?.claim === claim) this.#holding.expiresAt = this.#clock.now() + ttlOf(claim);
  }

  /** A claim does not expire while its work is under way. */
  async using<T>(claim: Claim, work: () => Promise<T>): Promise<T> {
    const use = this.#useOf(claim);
    use.calls += 1;
    try {
      return await work();
    } finally {
      use.calls -= 1;
      this.touch(claim);
      this.changes.notify();
    }
  }

  pause(): () => void {
    let isPaused = true;
    this.#pauses += 1;
    return () => {
      if (isPaused) this.#pauses -= 1;
      isPaused = false;
      this.changes.notify();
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
    this.#holding?.revoke.abort(reason);
    this.#holding = undefined;
    this.changes.notify();
  }

  #passTo(claim: Claim | undefined): Holding | undefined {
    const previous = this.#holding;
    const now = this.#clock.now();
    if (previous) this.#useOf(previous.claim).heldMs += now - previous.since;
    const revoke = new AbortController();
    const holding = claim && {
      claim,
      revoke,
      grant: { actor: claim.actor, fence: ++this.#lastFence, signal: revoke.signal },
      since: now,
      expiresAt: now + ttlOf(claim),
    };
    this.#holding = holding;
    if (claim && claim.span !== 'action') this.#waiting = this.#waiting.filter(({ span }) => span !== 'action');
    const isTakenAway = claim?.span === 'person' && claim.actor.id !== previous?.claim.actor.id;
    previous?.revoke.abort(previous.claim.span === 'person' ? staleFence(isTakenAway) : this.refusal());
    if (holding && Number.isFinite(holding.expiresAt)) this.#expire(holding).catch(ignore);
    if (holding && claim.limits) this.#yieldWhenDue(holding, claim.limits).catch(ignore);
    this.#onHandover(previous?.claim, claim);
    this.changes.notify();
    return holding;
  }

  async #expire(holding: Holding): Promise<void> {
    while (this.#clock.now() < holding.expiresAt) {
      await this.#clock.sleep(holding.expiresAt - this.#clock.now(), holding.grant.signal);
      holding.grant.signal.throwIfAborted();
      if (this.#useOf(holding.claim).calls > 0) this.touch(holding.claim);
    }
    this.leave(holding.claim);
  }

  /** So that nobody starves. A call under way has one more TTL in which to finish. */
  async #yieldWhenDue({ claim, grant: { signal } }: Holding, { ttlMs, maxHoldMs }: LeaseLimits): Promise<void> {
    const use = this.#useOf(claim);
    const isWanted = (): boolean => this.#waiting.length > 0;
    if (use.heldMs < maxHoldMs) await this.#clock.sleep(maxHoldMs - use.heldMs, signal);
    do {
      await this.changes.until(isWanted, Number.POSITIVE_INFINITY, signal);
      const quiet = this.changes.until(() => use.calls === 0, Number.POSITIVE_INFINITY, signal);
      await Promise.race([quiet, this.#clock.sleep(ttlMs, signal)]);
      signal.throwIfAborted();
    } while (!isWanted());
    this.#waiting.push(claim);
    this.#passTo(this.#waiting.shift());
    use.heldMs = 0;
  }

  #useOf(claim: Claim): Use {
    const use = this.#uses.get(claim) ?? { heldMs: 0, calls: 0 };
    this.#uses.set(claim, use);
    return use;
  }
}

function ttlOf({ span, limits }: Claim): number {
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
