import type { Stage, Station } from '../../scene/index.ts';
import { SessionView } from '../client/index.ts';
import { forwardEvents, readVideoAttribute } from '../element/custom-element.ts';
import type { AgentConfig, SessionSource } from './agent-controller.ts';
import { createSessionScreen } from './session-screen.ts';

/** A station, and the session on its monitor if it has one. */
export class SessionStation {
  readonly station: Station;
  readonly view: SessionView | undefined;
  readonly source: SessionSource | undefined;
  readonly #stage: Stage;

  /** The session's DOM events, which are those of `<agent-session>`, are sent from `owner`. */
  constructor(stage: Stage, { session, isMember }: AgentConfig, owner: HTMLElement) {
    this.#stage = stage;
    this.source = session;
    this.station = stage.addStation(!session ? 'stand' : isMember ? 'room' : 'desk');
    if (!session) return;
    const view = session.view ?? new SessionView({ ...session, video: readVideoAttribute(owner) });
    this.view = view;
    this.station.showScreen(createSessionScreen(view));
    if (!session.view) forwardEvents(view, owner, 'agent:error');
  }

  close(): void {
    this.#stage.removeStation(this.station);
    if (!this.source?.view) this.view?.close();
  }
}
