import type { SessionView } from '../client/index.ts';
import type { Agent3D } from './agent-3d.ts';
import type { AgentController } from './agent-controller.ts';
import type { AgentEntry } from './presenter.ts';
import { SceneElement } from './scene-element.ts';

/** Shows its `<agent-3d>` children in one scene. Those with no session of their own share the stage's, if it has one. */
export class AgentStage extends SceneElement {
  viewOf(controller: AgentController): SessionView | undefined {
    return this.presenter?.viewOf(controller);
  }

  protected listEntries(): AgentEntry[] {
    const server = this.origin();
    const room = this.source(server);
    // A child that is not yet defined has no `partIn`, and asks again when it is.
    const children: (Element & Partial<Agent3D>)[] = [...this.querySelectorAll(':scope > agent-3d')];
    return children.flatMap((child) => child.entryFor?.(server, room) ?? []);
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'agent-stage': AgentStage;
  }
}
