import { MathUtils } from 'three';
import type { SessionEvent } from '../protocol/event.ts';
import type { AgentBus, BusPayloads } from './bus.ts';

type EventOf<Kind extends SessionEvent['kind']> = Extract<SessionEvent, { kind: Kind }>;
type Actor = EventOf<'action'>['actor'];

export interface CueOptions {
  /** Returns the size of the session's screen, in the coordinates that actions use. */
  screen(): { width: number; height: number } | undefined;
  /** This is set where several agents share the session. Otherwise all that no person did is this agent's doing. */
  memberId?: string;
}

const HINTS: Readonly<Record<string, string | undefined>> = {
  type: 'type',
  press: 'type',
  navigate: 'type',
  launch: 'type',
  scroll: 'scroll',
  wait: undefined,
  ask_human: undefined,
};

/** Turns one session's events into messages on one agent's bus. */
export class SessionCues {
  readonly #bus: AgentBus;
  readonly #options: CueOptions;
  /** Events that name no actor belong to the agent that last had the computer. */
  #isMine: boolean;
  /** A brain is working between its task and its result. */
  #isWorking = false;
  #holder: BusPayloads['control']['holder'] = null;
  #helpRequest: string | undefined;

  constructor(bus: AgentBus, options: CueOptions) {
    this.#bus = bus;
    this.#options = options;
    this.#isMine = options.memberId === undefined;
  }

  /** Acts out an event as it happens. */
  hear(event: SessionEvent): void {
    const helpRequest = this.#helpRequest;
    this.recall(event);
    if (event.kind === 'control') this.#announce(helpRequest);
    if (event.kind === 'lifecycle' && event.endReason) this.#end(event);
    if (!this.#isMine) return;
    if (event.kind === 'action') this.#action(event);
    if (event.kind === 'log') this.#log(event);
    if (event.kind === 'payment') this.#payment(event);
    if (event.kind === 'nav') this.#bus.emit('emote', { trigger: 'curiosity', weight: 0.3 });
    if (event.kind === 'download') this.#bus.emit('emote', { trigger: 'celebration', weight: 0.4 });
    if (event.kind === 'error') this.#bus.emit('skill-error', { skill: event.code, error: event.message });
  }

  /** Notes an earlier event and acts out nothing: a late viewer is not shown the whole session again. */
  recall(event: SessionEvent): void {
    const actor = (event.kind === 'action' && event.actor) || (event.kind === 'control' && event.holder) || undefined;
    if (actor && actor.kind !== 'person') this.#isMine = (this.#options.memberId ?? actor.id) === actor.id;
    if (event.kind === 'log' && event.topic !== 'notice') this.#isWorking = event.topic !== 'result';
    if (event.kind === 'lifecycle' && event.endReason) this.#setHolder(null, undefined);
    if (event.kind === 'control') this.#setHolder(event.holder, event.needsHuman?.reason);
  }

  /** Shows the state that recalled events have led to. */
  catchUp(): void {
    // The last holder keeps the seat.
    if (this.#isMine) this.#bus.emit('control', { holder: 'self', needsHelp: false });
    this.#announce(undefined);
  }

  #setHolder(holder: Actor | null, helpRequest: string | undefined): void {
    if (holder === null || holder.kind === 'person') this.#holder = holder && 'person';
    else this.#holder = this.#isMine ? 'self' : 'other';
    if (holder?.kind !== 'person') this.#isWorking = holder?.kind === 'agent';
    this.#helpRequest = this.#isMine && this.#holder !== 'person' ? helpRequest : undefined;
  }

  /** The log does not say when a model starts, but a working brain asks it as soon as a step is done. */
  #think(thought?: string): void {
    const isFree = this.#holder !== 'person' && this.#helpRequest === undefined;
    if (this.#isMine && this.#isWorking && isFree) this.#bus.emit('think', { thought });
  }

  #announce(lastHelpRequest: string | undefined): void {
    const helpRequest = this.#helpRequest;
    this.#bus.emit('control', { holder: this.#holder, needsHelp: helpRequest !== undefined });
    if (helpRequest !== undefined && helpRequest !== lastHelpRequest) this.#bus.emit('speak', { text: helpRequest });
    this.#think();
  }

  #action({ actor, action, summary, ok, error, point }: EventOf<'action'>): void {
    if (actor.kind === 'person') return;
    const bus = this.#bus;
    // Steps over CDP come with a summary alone.
    const skill = action?.type ?? (point ? 'click' : 'type');
    const screen = this.#options.screen();
    if (point && screen) {
      const target = {
        x: MathUtils.clamp(point.x / screen.width, 0, 1),
        y: MathUtils.clamp(point.y / screen.height, 0, 1),
      };
      bus.emit('look-at', { target }, skill);
    }
    const animationHint = Object.hasOwn(HINTS, skill) ? HINTS[skill] : 'click';
    bus.emit(
      'perform-skill',
      { skill, args: action?.type === 'type' ? { text: action.text } : {}, animationHint },
      skill,
    );
    if (ok) bus.emit('skill-done', { skill, result: summary }, skill);
    else bus.emit('skill-error', { skill, error: error ?? summary }, skill);
    this.#think();
  }

  #log({ topic, message, result }: EventOf<'log'>): void {
    const bus = this.#bus;
    if (topic === 'thought') this.#think(message);
    if (topic === 'instruction') {
      bus.emit('gesture', { name: 'nod' });
      this.#think();
    }
    if (topic !== 'result') return;
    if (result?.status === 'failed') bus.emit('skill-error', { skill: 'task', error: message });
    else bus.emit('skill-done', { skill: 'task', result: result?.output });
    if (result?.status === 'incomplete') bus.emit('gesture', { name: 'shrug' });
    if (result?.status === 'succeeded') {
      bus.emit('emote', { trigger: 'celebration', weight: 1 });
      bus.emit('gesture', { name: 'celebrate' });
    }
    bus.emit('speak', { text: message });
  }

  #payment({ state, amount, network, transaction, message }: EventOf<'payment'>): void {
    if (state === 'due') this.#bus.emit('pay-intent', {});
    if (state === 'settled') this.#bus.emit('pay-settled', { amount, network, transaction });
    if (state === 'failed') this.#bus.emit('pay-failed', { error: message ?? 'The payment failed.' });
  }

  #end({ status }: EventOf<'lifecycle'>): void {
    this.#announce(undefined);
    if (!this.#isMine) return;
    if (status === 'completed') this.#bus.emit('skill-done', { skill: 'session' });
    else this.#bus.emit('skill-error', { skill: 'session', error: `The session ended as ${status}.` });
  }
}
