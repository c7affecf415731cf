import type { CurrentPage } from '../../ports/control.ts';
import type { Inspector } from '../../ports/inspection.ts';
import type { Picture, Screen } from '../../ports/picture.ts';
import { type Action, type ActionOf, type ActionTypeOn, definitionOf } from '../../protocol/action.ts';
import type { Tier } from '../../protocol/computer-settings.ts';
import type { Actor } from '../../protocol/control.ts';
import type { PersonView, RawInput } from '../../protocol/input.ts';
import type { Observation, ObservationQuery, Table } from '../../protocol/observation.ts';
import type { PageLog, PageLogQuery } from '../../protocol/page-log.ts';
import type { Trace } from '../../protocol/trace.ts';
import { failure } from '../browser/interruption.ts';

/** The gate answers `ask_human` itself, so no surface has a handler for it. */
export type SurfaceAction = Exclude<Action, { type: 'ask_human' }>;

interface Handler<Context, Handled> {
  run: (context: Context, action: Handled) => Promise<unknown>;
}

/** A handler for each action that the table gives a tier. `Options` is what else that tier's surface needs to know. */
export type ActionHandlers<On extends Tier, Context, Options = unknown> = {
  [Type in ActionTypeOn<On> & SurfaceAction['type']]: Handler<Context, ActionOf<Type>> & Options;
};

/** Throws `action_failed` if there is no handler, which means that the action is one of another tier. */
export function requireHandler<Context, Options = unknown>(
  handlers: Partial<Record<SurfaceAction['type'], Handler<Context, never> & Options>>,
  { type }: SurfaceAction,
  refusal = definitionOf(type).refusal ?? `This session's tier has no ${type} action.`,
): Handler<Context, SurfaceAction> & Options {
  const handler = handlers[type];
  if (!handler) throw failure(refusal);
  // The compiler cannot see that the handler under an action's own type takes that action.
  return handler as Handler<Context, SurfaceAction> & Options;
}

export function requireOnScreen({ x, y }: { x: number; y: number }, { width, height }: Screen, advice = ''): void {
  if (x >= width || y >= height)
    throw failure(`(${x}, ${y}) is outside the screen, which is ${width} by ${height}.${advice}`);
}

/** One thing that went wrong in a page. Only `detail` holds any of the page's text. */
export interface PageProblem {
  label: string;
  detail: string;
}

/** One action on its way through the gate. The surface fills in what the log should say about it. */
export interface ActionRun {
  readonly actor: Actor;
  /** Aborts when the actor gives up or loses the gate. */
  readonly signal: AbortSignal;
  /** Await this before every single input. It waits out a pause, and throws once the grant is lost. */
  mayInput(): Promise<void>;
  /** The action with durable targets in place of refs. */
  durable: Action;
  /** The surface sets this once the input has arrived, though its effect may still be waited for. */
  isDelivered?: boolean;
  point?: { x: number; y: number };
  readonly notes: string[];
  problems?: PageProblem[];
  /** The rows that the action read, scrubbed. */
  table?: Table;
  trace?: Trace;
}

/** The mouse, keyboard and clipboard, for a person. `mayInput` is awaited before anything is sent, as in an `ActionRun`. */
export interface DirectSurface {
  send(input: RawInput, mayInput: () => Promise<void>): Promise<void>;
  copy(isCut: boolean, mayInput: () => Promise<void>): Promise<string>;
  /** Ends when the signal aborts. */
  views(signal: AbortSignal): AsyncIterable<PersonView>;
}

/** A browser or desktop behind the gate. Only the gate holds a reference to it, so no input can go round the gate. */
export interface Surface {
  readonly direct: DirectSurface;
  observe(query: ObservationQuery, signal: AbortSignal): Promise<Observation>;
  /** Resolves once the action has reached its target and had its effect. */
  perform(action: SurfaceAction, run: ActionRun): Promise<void>;
  screenshot(signal: AbortSignal): Promise<Picture>;
  /** Only a browser has one. */
  readonly inspector?: Inspector;
  /** Only a browser has one. */
  readPageLog?(query: PageLogQuery): PageLog;
  /** Only a browser has one. */
  currentPage?(): Promise<CurrentPage>;
  /** Called for a `navigate` before it joins the queue, which an earlier one to a slow site may be holding up. */
  abandonNavigation?(): void;
  /** Waits for input under way to land, and lets go of every key and button. */
  handOver(from: Actor): Promise<void>;
  downloadsDone(signal: AbortSignal): Promise<void>;
}
