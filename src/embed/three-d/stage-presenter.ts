import { type CameraPreset, Stage, type Station } from '../../scene/index.ts';
import type { Problem, SessionView } from '../client/index.ts';
import { problemOf } from '../client/session-api.ts';
import { emit } from '../element/custom-element.ts';
import { h, part, setText } from '../element/dom.ts';
import { type AgentConfig, type AgentController, isSameConfig, isSameSession } from './agent-controller.ts';
import { createCameraBar } from './camera-bar.ts';
import { type AgentEntry, emitReady, type Presenter } from './presenter.ts';
import { mountPanels } from './session-panels.ts';
import { SessionStation } from './session-station.ts';

const TOAST_MS = 7000;

/** The 3D scene of one element, with its controls. */
export class StagePresenter implements Presenter {
  readonly stage: Stage;
  readonly #host: HTMLElement;
  readonly #frame = part('div', 'frame');
  readonly #screen = part('div', 'screen');
  readonly #toast = part('div', 'toast');
  readonly #cameras: ReturnType<typeof createCameraBar>;
  readonly #agents = new Map<AgentController, { config: AgentConfig; sessionStation: SessionStation }>();
  #panels: { sessionStation: SessionStation; closing: AbortController } | undefined;
  #toastTimer: ReturnType<typeof setTimeout> | undefined;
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
    this.#toast.role = 'status';
    this.#screen.append(this.#cameras.node, this.#toast);
  }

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
      sessionStation.close();
    }
    let room = [...before].find(({ station }) => station.kind === 'room');
    for (const each of entries.filter(({ controller }) => !this.#agents.has(controller))) {
      try {
        const sessionStation = (each.config.isMember && room) || this.#openStation(each);
        if (each.config.isMember) room = sessionStation;
        this.#addAgent(each, sessionStation);
      } catch (error) {
        this.#reportProblem(each.controller.element, { ...problemOf(error), code: 'stage_full' });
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

  viewOf(controller: AgentController): SessionView | undefined {
    return controller.view;
  }

  close(): void {
    this.setAgents([]);
    clearTimeout(this.#toastTimer);
    this.stage.dispose();
    this.#frame.remove();
  }

  #openStation({ controller, config }: AgentEntry): SessionStation {
    const owner = config.isMember ? this.#host : controller.element;
    const sessionStation = new SessionStation(this.stage, config, owner);
    if (config.session?.view) return sessionStation;
    sessionStation.view?.takeover.on('problem', (problem) => this.#reportProblem(owner, problem));
    // A page's script may take over a session that the camera is not on.
    sessionStation.view?.takeover.on('change', () => {
      if (sessionStation.view?.takeover.status === 'taking' && this.#panels?.sessionStation !== sessionStation) {
        this.moveCamera('screen', sessionStation.station);
      }
    });
    return sessionStation;
  }

  #addAgent(each: AgentEntry, sessionStation: SessionStation): void {
    const { controller, config } = each;
    controller.enter(config, sessionStation.station, sessionStation.view, {
      ready: () => emitReady(each, true),
      problem: (problem) => this.#reportProblem(controller.element, problem),
    });
    this.#agents.set(controller, { config, sessionStation });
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
    const attempt = async (work: () => Promise<unknown>) => {
      await work().catch((error) => this.#reportProblem(controller.element, problemOf(error)));
    };
    mountPanels(
      { view, signal: this.#panels.closing.signal, say: (message) => this.#say(message), attempt },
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

  #say(message: string): void {
    setText(this.#toast, message);
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => setText(this.#toast, ''), TOAST_MS);
  }

  #reportProblem(element: Element, problem: Problem): void {
    this.#say(problem.message);
    emit(element, 'agent:error', problem);
  }
}
