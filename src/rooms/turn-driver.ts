import type { Clock } from '../base/clock.ts';
import { AgentComputerError } from '../base/errors.ts';
import { ignoreError } from '../base/ignored-errors.ts';
import { anySignal, untilAborted } from '../base/waiting.ts';
import type { Lease } from '../ports/control.ts';
import type { Driver } from '../ports/driver.ts';
import type { Action } from '../protocol/action.ts';
import type { RoomTurn } from '../protocol/room.ts';
import type { OpenSession } from '../sessions/open-session.ts';
import type { RoomComputer } from './room-computer.ts';

interface TurnDriverParts {
  turn: RoomTurn;
  computer: RoomComputer;
  clock: Clock;
  onChange(): void;
}

/** One turn's use of the room's computer. Its driver starts the computer and takes the lease when first needed. */
export class TurnDriver {
  readonly turn: RoomTurn;
  /** A turn keeps its first session, so a computer that was stopped or ran out of money is not replaced in mid-turn. */
  session: OpenSession | undefined;
  readonly #parts: TurnDriverParts;
  readonly #left = new AbortController();
  #lease: Lease | undefined;
  #fence: number | undefined;
  /** Whether someone else has held the computer since this turn last saw it. */
  #mustLook = false;

  constructor(parts: TurnDriverParts) {
    this.#parts = parts;
    this.turn = parts.turn;
  }

  get isHolding(): boolean {
    return this.#lease?.place().state === 'held';
  }

  /** Joins the queue while the last turn still holds the lease, so that it is never free between them. */
  follow({ session }: TurnDriver): void {
    if (!session || session.ending) return;
    this.session = session;
    this.#join(session);
  }

  async start(signal?: AbortSignal): Promise<OpenSession> {
    const { computer } = this.#parts;
    this.session ??= computer.live ?? (await this.#wait(computer.ensureStarted(), signal));
    return this.session;
  }

  leave(): void {
    this.#left.abort(new AgentComputerError('stale_fence', 'This turn is over.'));
    this.#lease?.release();
  }

  driver(): Driver {
    const { computer } = this.#parts;
    return {
      inspector: {
        readAlerts: async (signal) => (await (await this.#hold(signal)).inspector?.readAlerts(signal)) ?? [],
        readWording: async (signal) => (await this.#hold(signal)).inspector?.readWording(signal),
        findTarget: async (target, anchor, signal) =>
          (await this.#hold(signal)).inspector?.findTarget(target, anchor, signal),
      },
      observe: async (query, signal) => {
        const observation = await (await this.#hold(signal)).observe(query, signal);
        this.#mustLook = false;
        return observation;
      },
      screenshot: async (signal) => (await this.#hold(signal)).screenshot(signal),
      pageLog: async (query, signal) => (await this.#hold(signal)).pageLog(query, signal),
      act: (action, signal, query) => this.#act(action, signal, (lease) => lease.act(action, signal, query)),
      actAll: (actions, signal, query) =>
        this.#act(actions[0], signal, (lease) => lease.actAll(actions, signal, query)),
      writeFile: async (name, content, signal, ifExists) => {
        if (!(await computer.waitForStart())) return computer.files.put(name, content, { ifExists });
        return (await this.#hold(signal)).writeFile(name, content, signal, ifExists);
      },
      files: (signal) => (this.isHolding && this.#lease ? this.#lease.files(signal) : computer.files.list()),
      readText: (name, query = {}, signal) => computer.documents.readText(computer, name, query, signal),
      drawPage: (name, page, signal) => computer.documents.drawPage(computer, name, page, signal),
      secretNames: () => computer.vault.names(),
    };
  }

  async #act<T>(first: Action | undefined, signal: AbortSignal | undefined, work: (lease: Lease) => Promise<T>) {
    const lease = await this.#hold(signal);
    if (this.#mustLook && first?.type !== 'navigate') {
      const message = 'Someone else used the computer while you waited, so this was not done. Check the page first.';
      throw new AgentComputerError('action_failed', message);
    }
    const outcome = await work(lease);
    this.#mustLook = false;
    return outcome;
  }

  async #hold(signal?: AbortSignal): Promise<Lease> {
    const session = await this.start(signal);
    this.#left.signal.throwIfAborted();
    const kept = this.#lease?.place().state === 'ended' ? undefined : this.#lease;
    const lease = kept ?? this.#join(session);
    const hasToWait = !this.isHolding;
    const fence = await (hasToWait ? this.#wait(lease.granted(), signal) : lease.granted());
    // Each grant raises the fence by one, so a larger jump means that someone else held the computer in between.
    const hadOtherHolder = this.#fence === undefined ? hasToWait : fence > this.#fence + 1;
    // If the turn kept its lease, the gate itself makes it observe again.
    if (!kept && hadOtherHolder) this.#mustLook = true;
    this.#fence = fence;
    return lease;
  }

  #join(session: OpenSession): Lease {
    const actor = { kind: 'agent', id: this.turn.agentId } as const;
    this.#lease = session.requireLive().control.lease(actor, this.#parts.computer.limits);
    return this.#lease;
  }

  /** No limit applies: a long wait parks the turn, which keeps its place and asks nothing of its model. */
  async #wait<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const { clock, computer, onChange } = this.#parts;
    const show = (state: RoomTurn['state']): void => {
      this.turn.state = state;
      onChange();
    };
    const over = new AbortController();
    show('waiting');
    clock.sleep(computer.limits.ttlMs, over.signal).then(() => show('parked'), ignoreError('waiting to park a turn'));
    try {
      return await untilAborted(work, anySignal(signal, this.#left.signal));
    } finally {
      over.abort();
      show('running');
    }
  }
}
