import { setImmediate } from 'node:timers/promises';
import { scrubbedText } from '../../guard/scrubbed-text.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import { Action } from '../../protocol/action.ts';
import type { Clock } from '../../protocol/clock.ts';
import type { ComputerEvent, Control, Driver, Hands, Lease, LeaseLimits, Turn } from '../../protocol/computer.ts';
import type { Actor, ControlState, NeedsHuman } from '../../protocol/control.ts';
import { AgentComputerError, hasCode, messageOf } from '../../protocol/errors.ts';
import { parseInput } from '../../protocol/fields.ts';
import type { FileContent, Files } from '../../protocol/file.ts';
import { type ActionOutcome, ObservationQuery } from '../../protocol/observation.ts';
import { Turns } from '../../protocol/turns.ts';
import { anySignal, ignore, within } from '../../protocol/waiting.ts';
import type { CdpBridge } from '../cdp-bridge/bridge.ts';
import type { Access } from './access.ts';
import { ActionLog } from './action-log.ts';
import { type Claim, Gate, type Grant, heldBy, lostControl, staleFence } from './gate.ts';
import { handsOf } from './hands.ts';
import { HelpRequests } from './help-request.ts';
import type { Step, Surface } from './surface.ts';
import { joinForTurn } from './turn.ts';

export interface ControlParts {
  surface: Surface;
  files: Files;
  vault: SecretVault;
  clock: Clock;
  cdp?: CdpBridge;
  emit(event: ComputerEvent): void;
}

/** Puts a surface behind the gate, and gives each actor a driver for it. */
export class GatedControl implements Control {
  readonly #parts: ControlParts;
  readonly #gate: Gate;
  readonly #help: HelpRequests;
  readonly #log: ActionLog;
  readonly #ended = new AbortController();
  /** Aborts when a person takes over, so that no look that is under way sees what they do. */
  #untilTakeover = new AbortController();
  /** Actions and handovers run one after another, even those of one holder. */
  readonly #lane = new Turns();
  #handover: Promise<unknown> = Promise.resolve();

  constructor(parts: ControlParts) {
    this.#parts = parts;
    this.#gate = new Gate(parts.clock, (from, to) => this.#onHandover(from, to));
    this.#help = new HelpRequests(this.#gate, () => this.#announce());
    this.#log = new ActionLog(parts.vault, parts.emit);
  }

  state(): ControlState {
    return this.#gate.state();
  }

  needsHuman(): NeedsHuman | null {
    return this.#parts.vault.scrubDeep(this.#help.current());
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
    const claim: Claim = { actor, span: 'turn', limits };
    const { access, standing } = joinForTurn(this.#gate, claim);
    return { ...this.#driver(access), ...this.#cdp(actor, claim, standing.ended), ...standing };
  }

  caller(actor: Actor): Driver {
    const driver = this.#driver({
      actor,
      holding: async (signal, work) => {
        const claim: Claim = { actor, span: 'action' };
        this.#gate.join(claim);
        try {
          return await work(await this.#gate.granted(claim, signal));
        } finally {
          this.#gate.leave(claim);
        }
      },
      looking: async (signal, work) => {
        const holder = this.#gate.holder();
        if (holder?.span === 'person') throw heldBy(holder.actor);
        return checked(anySignal(signal, this.#untilTakeover.signal), work);
      },
    });
    return { ...driver, ...this.#cdp(actor) };
  }

  async takeOver(person: Actor): Promise<number> {
    const grant = this.#gate.preempt(person);
    await this.#handover;
    grant.signal.throwIfAborted();
    return grant.fence;
  }

  person(person: Actor, fence: number): Driver {
    const holding: Access['holding'] = async (_signal, work) => {
      const grant = this.#gate.renew(person, fence);
      if (!grant) throw staleFence();
      return work(grant).finally(() => this.#gate.renew(person, fence));
    };
    return this.#driver({
      actor: person,
      holding,
      looking: (signal, work) => holding(signal, (grant) => checked(anySignal(signal, grant.signal), work)),
    });
  }

  hands(person: Actor, fence: number): Hands {
    const grant = this.#gate.renew(person, fence);
    if (!grant) throw staleFence();
    const { surface, vault } = this.#parts;
    const handover = (): Promise<unknown> => this.#handover;
    return handsOf(grant, { gate: this.#gate, direct: surface.direct, log: this.#log, vault, handover });
  }

  renew(person: Actor, fence: number): boolean {
    return this.#gate.renew(person, fence) !== undefined;
  }

  async handBack(person: Actor, fence: number): Promise<void> {
    this.#ended.signal.throwIfAborted();
    if (!this.renew(person, fence)) throw staleFence();
    this.#help.answer();
    this.#gate.leave(this.#gate.holder() as Claim);
    await this.#handover;
  }

  pause(): () => void {
    return this.#gate.pause();
  }

  close(reason: AgentComputerError): void {
    this.#ended.abort(reason);
    this.#gate.close(reason);
  }

  #driver(access: Access): Driver {
    const { surface, files, vault } = this.#parts;
    const look = <T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> =>
      access.looking(signal, async (inner) => {
        await within(this.#handover, Number.POSITIVE_INFINITY, inner);
        return work(inner);
      });
    const observe = async (query: ObservationQuery, signal: AbortSignal) => {
      const observation = await look(signal, (inner) => surface.observe(query, inner));
      access.onObserved?.();
      return observation;
    };
    return {
      observe: (query = {}, signal) => this.#call(signal, (all) => observe(parseInput(ObservationQuery, query), all)),
      screenshot: (signal) => this.#call(signal, (all) => look(all, (inner) => surface.screenshot(inner))),
      act: (input, signal) =>
        this.#call(signal, async (all) => {
          const action = parseInput(Action, input);
          if (action.type !== 'ask_human') {
            let hasBegun = false;
            const begin = (): void => {
              hasBegun = true;
            };
            return access
              .holding(all, (grant) => this.#act(action, grant, all, begin))
              .catch((error: unknown) => Promise.reject(hasBegun ? error : undelivered(error)));
          }
          if (access.actor.kind === 'person') throw new AgentComputerError('action_failed', 'You are the person.');
          const step = await access.holding(all, async (grant) => this.#step(action, grant, all));
          const ask = (): Promise<void> => this.#log.around(step, () => this.#help.ask(action, all));
          await (access.waiting?.(ask) ?? ask());
          return { observation: await observe({}, all), note: 'A person has handed control back.' };
        }),
      writeFile: (name, content, signal) =>
        this.#call(signal, (all) =>
          access.holding(all, async (grant) => {
            const held = anySignal(all, grant.signal);
            await this.#gate.unpaused(held);
            return files.put(name, whileHeld(content, held));
          }),
        ),
      files: (signal) => this.#call(signal, (all) => surface.downloadsDone(all).then(() => files.list())),
      readText: (name, signal) => this.#call(signal, () => scrubbedText(files, vault, name)),
      secretNames: () => vault.names(),
    };
  }

  #cdp(actor: Actor, turn?: Claim, released?: AbortSignal): Pick<Driver, 'openCdp' | 'connectCdp'> | undefined {
    const pass = { gate: this.#gate, actor, turn, handover: () => this.#handover };
    return this.#parts.cdp?.driverFor(pass, () => anySignal(released, this.#ended.signal));
  }

  /** The edge of every driver: errors leave it scrubbed, and with a code. */
  async #call<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    try {
      return await checked(anySignal(signal, this.#ended.signal), work);
    } catch (error) {
      if (signal?.aborted) throw signal.reason;
      this.#ended.signal.throwIfAborted();
      const { vault } = this.#parts;
      const { code, detail } =
        error instanceof AgentComputerError ? error : { code: 'action_failed' as const, detail: undefined };
      throw new AgentComputerError(code, vault.scrub(messageOf(error)), detail && { detail: vault.scrubDeep(detail) });
    }
  }

  #step(action: Action, grant: Grant, callerSignal: AbortSignal): Step {
    const signal = anySignal(callerSignal, grant.signal);
    return { actor: grant.actor, signal, mayInput: () => this.#gate.unpaused(signal), durable: action, notes: [] };
  }

  #act(
    action: Parameters<Surface['perform']>[0],
    grant: Grant,
    signal: AbortSignal,
    onInput: () => void,
  ): Promise<ActionOutcome> {
    const { surface, vault } = this.#parts;
    const step = this.#step(action, grant, signal);
    return this.#lane.take(async () => {
      const { mayInput } = step;
      await mayInput();
      step.mayInput = () => mayInput().then(onInput);
      try {
        const performing = surface.perform(action, step);
        const observing = performing.then(() => checked(step.signal, (inner) => surface.observe({}, inner)));
        observing.catch(ignore);
        // The event follows the request for the observation, so that its listeners work while the browser does.
        await this.#log.around(step, () => performing.then(() => setImmediate()));
        const observation = await observing;
        return step.notes.length > 0 ? { observation, note: vault.scrub(step.notes.join(' ')) } : { observation };
      } catch (error) {
        if (!step.isDelivered) throw error;
        // Or the actor would take it for undone, and buy the thing twice.
        const code = error instanceof AgentComputerError ? error.code : 'action_failed';
        const message = `The action was delivered, so do not repeat it, but its result was not seen. ${messageOf(error)}`;
        throw new AgentComputerError(code, message, { detail: { delivered: true } });
      }
    });
  }

  #onHandover(from: Claim | undefined, to: Claim | undefined): void {
    if (to?.span === 'person') {
      this.#untilTakeover.abort(heldBy(to.actor));
      this.#untilTakeover = new AbortController();
      this.#log.personCame();
    }
    if (from) this.#handover = this.#lane.take(() => this.#parts.surface.handOver(from.actor)).catch(ignore);
    // A caller holds the gate for each action, and the action's own event says so.
    if (![from, to].some((claim) => claim && claim.span !== 'action')) return;
    const reason = to && to.span !== 'action' ? heldBy(to.actor) : lostControl();
    const clientsGone = this.#parts.cdp?.cutOff(reason.message, to?.span === 'person');
    if (clientsGone) this.#handover = this.#lane.take(() => clientsGone);
    this.#announce();
  }

  #announce(): void {
    const holder = this.#gate.holder();
    const actor = holder && holder.span !== 'action' ? holder.actor : null;
    this.#parts.emit({ kind: 'control', holder: actor, needsHuman: this.needsHuman() });
    this.#gate.changes.notify();
  }
}

/** Tells an actor that lost control before any of its input was sent that it can safely do the action again. */
function undelivered(error: unknown): unknown {
  if (!hasCode(error, 'control_held')) return error;
  return new AgentComputerError(error.code, error.message, { detail: { delivered: false, ...error.detail } });
}

/** A result that comes after the signal has aborted is withheld. */
async function checked<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const result = await work(signal);
  signal.throwIfAborted();
  return result;
}

async function* whileHeld(content: FileContent, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  for await (const chunk of content instanceof Uint8Array ? [content] : content) {
    signal.throwIfAborted();
    yield chunk;
  }
  signal.throwIfAborted();
}
