import type { Picture } from '../../ports/picture.ts';
import type { Action } from '../../protocol/action.ts';
import type { Actor } from '../../protocol/control.ts';
import type { PersonView, RawInput } from '../../protocol/input.ts';
import type { Observation, ObservationQuery } from '../../protocol/observation.ts';

export type SurfaceAction = Exclude<Action, { type: 'ask_human' }>;

/** One action on its way through the gate. The surface fills in what the log should say about it. */
export interface Step {
  readonly actor: Actor;
  /** Aborts when the actor gives up or loses the gate. */
  readonly signal: AbortSignal;
  /** Awaited before every single input. It waits out a pause, and throws once the grant is lost. */
  mayInput(): Promise<void>;
  /** The action with durable targets in place of refs. */
  durable: Action;
  /** Set once the input has arrived, though its effect may still be waited for. */
  isDelivered?: boolean;
  point?: { x: number; y: number };
  readonly notes: string[];
}

/** What a person uses directly. `mayInput` is awaited just before anything is sent, as in a `Step`. */
export interface DirectSurface {
  give(input: RawInput, mayInput: () => Promise<void>): Promise<void>;
  copy(isCut: boolean, mayInput: () => Promise<void>): Promise<string>;
  /** Ends when the signal aborts. */
  views(signal: AbortSignal): AsyncIterable<PersonView>;
}

/** What the gate stands in front of. Nothing else holds a reference to it. */
export interface Surface {
  readonly direct: DirectSurface;
  observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation>;
  /** Resolves once the action has reached its target and had its effect. */
  perform(action: SurfaceAction, step: Step): Promise<void>;
  screenshot(signal: AbortSignal): Promise<Picture>;
  /** Waits for input under way to land, and lets go of every key and button. */
  handOver(from: Actor): Promise<void>;
  downloadsDone(signal: AbortSignal): Promise<void>;
}
