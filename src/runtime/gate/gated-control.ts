import type { Clock } from '../../base/clock.ts';
import type { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { Mutex } from '../../base/mutex.ts';
import { anySignal } from '../../base/waiting.ts';
import type { Documents } from '../../documents/documents.ts';
import { redactAddressesDeep } from '../../guard/redact-addresses.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { ComputerEvent } from '../../ports/computer.ts';
import type {
  Control,
  CurrentPage,
  Lease,
  LeaseLimits,
  RawInputChannel,
  TakeOverOptions,
  Turn,
} from '../../ports/control.ts';
import type { Driver } from '../../ports/driver.ts';
import type { Files } from '../../ports/files.ts';
import type { Actor, ControlState, NeedsHuman } from '../../protocol/control.ts';
import { parseInput } from '../../protocol/fields.ts';
import { type DeliveredReply, Reply } from '../../protocol/reply.ts';
import type { CdpBridge } from '../browser/bridge/bridge.ts';
import type { GateAccess } from './access.ts';
import { ActionLog } from './action-log.ts';
import { type DriverParts, Drivers, runUnlessAborted } from './drivers.ts';
import { Gate, type GateRequest, heldBy, lostControl, staleFence } from './gate.ts';
import { HelpRequests } from './help-request.ts';
import { queueForLease } from './lease.ts';
import { openRawInput } from './raw-input.ts';
import type { Surface } from './surface.ts';
import { TakeoverPrivacy } from './takeover-privacy.ts';

export interface ControlParts {
  surface: Surface;
  files: Files;
  documents: Documents;
  vault: SecretVault;
  clock: Clock;
  cdp?: CdpBridge;
  /** This must be the same instance that filters the computer's events. */
  privacy?: TakeoverPrivacy;
  emit(event: ComputerEvent): void;
}

/** Puts a surface behind the gate, and gives each actor a driver for it. */
export class GatedControl implements Control {
  readonly #parts: ControlParts;
  readonly #gate: Gate;
  readonly #privacy: TakeoverPrivacy;
  readonly #help: HelpRequests;
  readonly #log: ActionLog;
  readonly #driverParts: DriverParts;
  readonly #drivers: Drivers;
  readonly #ended = new AbortController();
  /** Aborts when a person takes over, so that no running observation or screenshot sees what the person does. */
  #untilTakeover = new AbortController();
  /** Actions and handovers run one after another, even those of one holder. */
  readonly #mutex = new Mutex();
  #handover: Promise<unknown> = Promise.resolve();

  constructor(parts: ControlParts) {
    this.#parts = parts;
    this.#privacy = parts.privacy ?? new TakeoverPrivacy(parts.clock);
    this.#gate = new Gate(parts.clock, (from, to) => this.#onHandover(from, to));
    this.#help = new HelpRequests(this.#gate, parts.vault, () => this.#announce());
    this.#log = new ActionLog(parts.vault, this.#privacy, parts.emit);
    this.#driverParts = {
      ...parts,
      gate: this.#gate,
      privacy: this.#privacy,
      help: this.#help,
      log: this.#log,
      mutex: this.#mutex,
      ended: this.#ended.signal,
      handover: () => this.#handover,
    };
    this.#drivers = new Drivers(this.#driverParts);
  }

  state(): ControlState {
    return this.#gate.state();
  }

  needsHuman(): NeedsHuman | null {
    return redactAddressesDeep(this.#parts.vault.scrubDeep(this.conceal(this.#help.current())));
  }

  async reply(given: Reply): Promise<DeliveredReply> {
    const reply = parseInput(Reply, given);
    const page = reply.secret === undefined ? undefined : await this.currentPage();
    return this.#help.reply(reply, page?.url);
  }

  async currentPage(): Promise<CurrentPage | undefined> {
    this.#ended.signal.throwIfAborted();
    return this.#parts.surface.currentPage?.();
  }

  conceal<T>(value: T): T {
    return this.#privacy.conceal(value);
  }

  async changed(signal: AbortSignal): Promise<void> {
    const now = (): string => JSON.stringify([this.state(), this.#gate.lastFence, this.#help.current()]);
    const before = now();
    await this.#gate.changes.until(() => now() !== before, Number.POSITIVE_INFINITY, signal);
  }

  async takeTurn(actor: Actor, signal?: AbortSignal): Promise<Turn> {
    const turn = this.lease(actor);
    await turn.granted(signal).catch((error: unknown) => {
      turn.release();
      throw error;
    });
    return turn;
  }

  lease(actor: Actor, limits?: LeaseLimits): Lease {
    const request: GateRequest = { actor, span: 'turn', limits };
    const { access, leaseMethods } = queueForLease(this.#gate, request);
    return { ...this.#drivers.createDriver(access), ...this.#cdp(actor, request, leaseMethods.ended), ...leaseMethods };
  }

  caller(actor: Actor): Driver {
    const driver = this.#drivers.createDriver({
      actor,
      withGrant: async (signal, work) => {
        const request: GateRequest = { actor, span: 'action' };
        this.#gate.join(request);
        try {
          return await work(await this.#gate.granted(request, signal));
        } finally {
          this.#gate.leave(request);
        }
      },
      whileReadable: async (signal, work) => {
        const holder = this.#gate.holder();
        if (holder?.span === 'person') throw heldBy(holder.actor);
        return runUnlessAborted(anySignal(signal, this.#untilTakeover.signal), work);
      },
      givesFiles: true,
    });
    return { ...driver, ...this.#cdp(actor) };
  }

  async takeOver(person: Actor, { preempt, until }: TakeOverOptions = {}): Promise<number> {
    until?.throwIfAborted();
    const grant = this.#gate.preempt(person, preempt);
    const request = this.#gate.holder() as GateRequest;
    until?.addEventListener('abort', () => this.#gate.leave(request), { signal: grant.signal });
    await this.#handover;
    grant.signal.throwIfAborted();
    return grant.fence;
  }

  person(person: Actor, fence: number): Driver {
    const withGrant: GateAccess['withGrant'] = async (_signal, work) => {
      const grant = this.#gate.renew(person, fence);
      if (!grant) throw staleFence();
      return work(grant).finally(() => this.#gate.renew(person, fence));
    };
    return this.#drivers.createDriver({
      actor: person,
      withGrant,
      whileReadable: (signal, work) =>
        withGrant(signal, (grant) => runUnlessAborted(anySignal(signal, grant.signal), work)),
    });
  }

  openRawInput(person: Actor, fence: number): RawInputChannel {
    const grant = this.#gate.renew(person, fence);
    if (!grant) throw staleFence();
    return openRawInput(grant, this.#driverParts);
  }

  renew(person: Actor, fence: number): boolean {
    return this.#gate.renew(person, fence) !== undefined;
  }

  async handBack(person: Actor, fence: number): Promise<void> {
    this.#ended.signal.throwIfAborted();
    if (!this.renew(person, fence)) throw staleFence();
    this.#help.answer();
    this.#gate.leave(this.#gate.holder() as GateRequest);
    await this.#handover;
  }

  pause(): () => void {
    return this.#gate.pause();
  }

  close(reason: AgentComputerError): void {
    this.#ended.abort(reason);
    this.#gate.close(reason);
  }

  #cdp(actor: Actor, turn?: GateRequest, released?: AbortSignal): Pick<Driver, 'openCdp' | 'connectCdp'> | undefined {
    const pass = { gate: this.#gate, actor, turn, handover: () => this.#handover };
    return this.#parts.cdp?.createDriver(pass, () => anySignal(released, this.#ended.signal));
  }

  #onHandover(from: GateRequest | undefined, to: GateRequest | undefined): void {
    if (from?.span === 'person') this.#privacy.personLeft();
    if (to?.span === 'person') {
      this.#privacy.personTookOver();
      this.#untilTakeover.abort(heldBy(to.actor));
      this.#untilTakeover = new AbortController();
      this.#log.resetPersonInput();
    }
    if (from)
      this.#handover = this.#mutex
        .run(() => this.#parts.surface.handOver(from.actor))
        .catch(ignoreError('handing control over'));
    // A caller takes the gate for each action, which the action's own event records, so no control event is needed.
    if (![from, to].some((request) => request && request.span !== 'action')) return;
    const reason = to && to.span !== 'action' ? heldBy(to.actor) : lostControl();
    const clientsGone = this.#parts.cdp?.cutOff(reason.message, to?.span === 'person');
    if (clientsGone) this.#handover = this.#mutex.run(() => clientsGone);
    this.#announce();
  }

  #announce(): void {
    const holder = this.#gate.holder();
    const actor = holder && holder.span !== 'action' ? holder.actor : null;
    this.#parts.emit({ kind: 'control', holder: actor, needsHuman: this.needsHuman() });
    this.#gate.changes.notifyAll();
  }
}
