import type { Stage, Station } from '../../scene/index.ts';
import { SessionView } from '../client/index.ts';
import type { AgentConfig, SessionSource } from './agent-controller.ts';
import { emit } from './presenter.ts';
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
    const view = session.view ?? new SessionView({ ...session, video: videoOf(owner) });
    this.view = view;
    this.station.showScreen(createSessionScreen(view));
    if (session.view) return;
    let { phase } = view.state;
    let { status } = view.takeover;
    view.on('event', (event) => emit(owner, 'session:event', event));
    view.on('state', (state) => {
      emit(owner, 'session:state', state);
      if (state.phase === phase) return;
      phase = state.phase;
      if (state.problem) emit(owner, 'agent:error', state.problem);
      if (phase === 'ended') emit(owner, 'session:end', state.session);
    });
    view.takeover.on('change', () => {
      if (view.takeover.status === status) return;
      status = view.takeover.status;
      emit(owner, 'session:control', { status });
    });
  }

  close(): void {
    this.#stage.removeStation(this.station);
    if (!this.source?.view) this.view?.close();
  }
}

function videoOf(element: HTMLElement): ('webrtc' | 'http')[] | undefined {
  const names = element.getAttribute('video')?.split(/\s+/);
  return names?.filter((name) => name === 'webrtc' || name === 'http');
}
