import type { AgentEntry, SessionSource } from './agent-controller.ts';
import { SceneElement } from './scene-element.ts';

interface StagedElement extends Element {
  entryFor?(server: string, room: SessionSource | undefined): AgentEntry | undefined;
}

/** Shows its `<agent-3d>` children in one scene. Those with no session of their own share the stage's, if it has one. */
export class AgentStage extends SceneElement {
  protected listEntries(): AgentEntry[] {
    const server = this.origin();
    const room = this.source(server);
    // A child that is not yet defined has no `entryFor`, and asks again when it is.
    const children: StagedElement[] = [...this.querySelectorAll(':scope > agent-3d')];
    return children.flatMap((child) => child.entryFor?.(server, room) ?? []);
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'agent-stage': AgentStage;
  }
}
