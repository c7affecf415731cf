import type { Stage } from '../../scene/index.ts';
import type { SessionView } from '../client/index.ts';
import type { Actor, Role } from './actor.ts';

export interface Part {
  actor: Actor;
  role: Role;
}

/** What fills an element: a 3D stage, or the flat viewer where there is no WebGL. */
export interface Show {
  readonly stage?: Stage;
  /** Brings the show in line with `parts`. Those that have not changed carry on undisturbed. */
  cast(parts: Part[]): void;
  viewOf(actor: Actor): SessionView | undefined;
  close(): void;
}

export function emit(element: Element, name: string, detail: unknown): void {
  element.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
}

export function emitReady({ actor, role }: Part, webgl: boolean): void {
  emit(actor.element, 'agent:ready', { agentId: actor.bus.agentId, sessionId: role.session?.sessionId, webgl });
}
