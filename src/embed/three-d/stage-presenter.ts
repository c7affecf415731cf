import { type CameraPreset, Stage, type Station } from '../../scene/index.ts';
import { captureInput } from '../client/input-capture.ts';
import { type Problem, problemOf } from '../client/session-api.ts';
import { SessionView } from '../client/session-view.ts';
import { forwardEvents, readVideoAttribute } from '../element/custom-element.ts';
import { h, part } from '../element/dom.ts';
import { createToast } from '../element/toast.ts';
import {
  type AgentConfig,
  type AgentController,
  type AgentEntry,
  isSameConfig,
  isSameSession,
  type SessionSource,
} from './agent-controller.ts';
import { createCameraBar } from './camera-bar.ts';
import { mountPanels } from './session-panels.ts';
import { createSessionScreen } from './session-screen.ts';

/** A station shows at most one session, on its monitor. */
interface SessionStation {
  station: Station;
  source?: SessionSource;
  view?: SessionView;
}

export class StagePresenter {
  readonly stage: Stage;
  readonly #host: HTMLElement;
  readonly #frame = part('div', 'frame');
  readonly #screen = part('div', 'screen');
  readonly #toast = createToast('agent:error');
  readonly #cameras: ReturnType<typeof createCameraBar>;
  readonly #agents = new Map<AgentController, { config: AgentConfig; sessionStation: SessionStation }>();
  #panels: { sessionStation: SessionStation; closing: AbortController } | undefined;
  #hasMoved = false;

  /** Throws where there is no WebGL 2. */
  constructor(root: ShadowRoot, decoders: string) {
    this.#host = root.host as HTMLElement;
    const canvas = h('div', { class: 'canvas' });
    this.#frame.append(this.#screen);
    this.#screen.append(canvas);
    root.append(this.#frame);
    try {
      this.stage = new Stage(canvas, { decoders });
    } catch (error) {
      this.#frame.remove();
      throw error;
    }
    Object.assign(this.stage.viewer.renderer.domElement, { role: 'img', ariaLabel: 'A 3D view of the agent' });
    this.#cameras = createCameraBar(this.stage, (preset, station) => this.moveCamera(preset, station));
    this.#screen.append(this.#cameras.node, this.#toast.node);
  }

  /** Brings the scene in line with `entries`. Agents that have not changed carry on undisturbed. */
  setAgents(entries: AgentEntry[]): void {
    const before = new Set([...this.#agents.values()].map(({ sessionStation }) => sessionStation));
    for (const [controller, { config }] of this.#agents) {
      if (entries.some((each) => each.controller === controller && isSameConfig(each.config, config))) continue;
      controller.exit();
      this.#agents.delete(controller);
    }
    for (const sessionStation of before) {
      // A room outlasts any one of its members.
      const isWanted = entries.some(
        ({ config }) => config.isMember && isSameSession(config.session, sessionStation.source),
      );
      if (sessionStation.station.members.length > 0 || (sessionStation.station.kind === 'room' && isWanted)) continue;
      before.delete(sessionStation);
      if (this.#panels?.sessionStation === sessionStation) this.#closePanels();
      this.stage.removeStation(sessionStation.station);
      if (!sessionStation.source?.view) sessionStation.view?.close();
    }
    let room = [...before].find(({ station }) => station.kind === 'room');
    for (const { controller, config } of entries.filter((each) => !this.#agents.has(each.controller))) {
      const report = (problem: Problem) => this.#toast.report(controller.element, problem);
      try {
        const sessionStation = (config.isMember && room) || this.#openStation(config, controller.element);
        if (config.isMember) room = sessionStation;
        controller.enter(config, sessionStation.station, sessionStation.view, report);
        this.#agents.set(controller, { config, sessionStation });
      } catch (error) {
        report({ ...problemOf(error), code: 'stage_full' });
      }
    }
    if (!this.#hasMoved) this.stage.moveCamera(this.stage.stations.length > 1 ? 'wide' : 'shoulder');
    this.#update();
  }

  moveCamera(preset: CameraPreset, station?: Station): void {
    this.#hasMoved = true;
    this.stage.moveCamera(preset, station);
    this.#update();
  }

  close(): void {
    this.setAgents([]);
    this.#toast.say('');
    this.stage.dispose();
    this.#frame.remove();
  }

  #openStation({ session: source, isMember }: AgentConfig, element: HTMLElement): SessionStation {
    const station = this.stage.addStation(!source ? 'stand' : isMember ? 'room' : 'desk');
    if (!source) return { station };
    const owner = isMember ? this.#host : element;
    const view = source.view ?? new SessionView({ ...source, video: readVideoAttribute(owner) });
    station.showScreen(createSessionScreen(view));
    // The flat viewer that lent its view also sends that view's events.
    if (source.view) return { station, source, view };
    forwardEvents(view, owner, 'agent:error');
    view.takeover.on('problem', (problem) => this.#toast.report(owner, problem));
    // A page's script may take over a session that the camera is not on.
    view.takeover.on('change', () => {
      const isElsewhere = this.#panels?.sessionStation.view !== view;
      if (view.takeover.status === 'taking' && isElsewhere) this.moveCamera('screen', station);
    });
    return { station, source, view };
  }

  /** Shows the controls of the session that the camera is on. */
  #update(): void {
    const { stage } = this;
    this.#cameras.update();
    const isOnAll = stage.preset === 'wide' && stage.stations.length > 1;
    const [controller, shown] = [...this.#agents].find(([{ station }]) => !isOnAll && station === stage.subject) ?? [];
    const sessionStation = shown?.sessionStation;
    if (sessionStation === this.#panels?.sessionStation) return;
    this.#closePanels();
    if (!controller || !sessionStation?.view) return;
    const { view, station } = sessionStation;
    this.#panels = { sessionStation, closing: new AbortController() };
    const { say, attempt } = this.#toast;
    mountPanels(
      { view, signal: this.#panels.closing.signal, captureInput, say, attempt: attempt(controller.element) },
      {
        stage,
        station,
        frame: this.#frame,
        screen: this.#screen,
        hasOuterViewer: sessionStation.source?.view !== undefined,
        hasVoice: controller.element.hasAttribute('voice'),
        onHolding: (isHolding) => this.moveCamera(isHolding ? 'screen' : 'shoulder', station),
      },
    );
  }

  #closePanels(): void {
    const panels = this.#panels;
    this.#panels = undefined;
    panels?.closing.abort();
  }
}
