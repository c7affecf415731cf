import type { SessionView } from '../client/index.ts';
import type { Actor } from './actor.ts';
import type { Agent3D } from './agent-3d.ts';
import { SceneElement } from './scene-element.ts';
import type { Part } from './show.ts';

/** Shows its `<agent-3d>` children in one scene. Those with no session of their own share the stage's, if it has one. */
export class AgentStage extends SceneElement {
  viewOf(actor: Actor): SessionView | undefined {
    return this.show?.viewOf(actor);
  }

  protected parts(): Part[] {
    const server = this.origin();
    const room = this.source(server);
    // A child that is not yet defined has no `partIn`, and asks again when it is.
    const children: (Element & Partial<Agent3D>)[] = [...this.querySelectorAll(':scope > agent-3d')];
    return children.flatMap((child) => child.partIn?.(server, room) ?? []);
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'agent-stage': AgentStage;
  }
}
