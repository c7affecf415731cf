import { type CameraPreset, Stage, type Station } from '../../scene/index.ts';
import type { Problem, SessionView } from '../client/index.ts';
import { problemOf } from '../client/session-line.ts';
import { h, part, setText } from '../element/dom.ts';
import { type Actor, isSameRole, isSameSession, type Role } from './actor.ts';
import { Booth } from './booth.ts';
import { cameraBar } from './camera-bar.ts';
import { mountPanels } from './session-panels.ts';
import { emit, emitReady, type Part, type Show } from './show.ts';

const TOAST_MS = 7000;

/** The 3D scene of one element, with its controls. */
export class StageShow implements Show {
  readonly stage: Stage;
  readonly #host: HTMLElement;
  readonly #frame = part('div', 'frame');
  readonly #screen = part('div', 'screen');
  readonly #toast = part('div', 'toast');
  readonly #cameras: ReturnType<typeof cameraBar>;
  readonly #placed = new Map<Actor, { role: Role; booth: Booth }>();
  #panels: { booth: Booth; closing: AbortController } | undefined;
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
    this.#cameras = cameraBar(this.stage, (preset, station) => this.moveCamera(preset, station));
    this.#toast.role = 'status';
    this.#screen.append(this.#cameras.node, this.#toast);
  }

  cast(parts: Part[]): void {
    const before = new Set([...this.#placed.values()].map(({ booth }) => booth));
    for (const [actor, { role }] of this.#placed) {
      if (parts.some((each) => each.actor === actor && isSameRole(each.role, role))) continue;
      actor.exit();
      this.#placed.delete(actor);
    }
    for (const booth of before) {
      // A room outlasts any one of its members.
      const isWanted = parts.some(({ role }) => role.isMember && isSameSession(role.session, booth.source));
      if (booth.station.members.length > 0 || (booth.station.kind === 'room' && isWanted)) continue;
      before.delete(booth);
      if (this.#panels?.booth === booth) this.#closePanels();
      booth.close();
    }
    let room = [...before].find(({ station }) => station.kind === 'room');
    for (const each of parts.filter(({ actor }) => !this.#placed.has(actor))) {
      try {
        const booth = (each.role.isMember && room) || this.#open(each);
        if (each.role.isMember) room = booth;
        this.#place(each, booth);
      } catch (error) {
        this.#complain(each.actor.element, { ...problemOf(error), code: 'stage_full' });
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

  viewOf(actor: Actor): SessionView | undefined {
    return actor.view;
  }

  close(): void {
    this.cast([]);
    clearTimeout(this.#toastTimer);
    this.stage.dispose();
    this.#frame.remove();
  }

  #open({ actor, role }: Part): Booth {
    const owner = role.isMember ? this.#host : actor.element;
    const booth = new Booth(this.stage, role, owner);
    if (role.session?.view) return booth;
    booth.view?.takeover.on('problem', (problem) => this.#complain(owner, problem));
    // A page's script may take over a session that the camera is not on.
    booth.view?.takeover.on('change', () => {
      if (booth.view?.takeover.status === 'taking' && this.#panels?.booth !== booth) {
        this.moveCamera('screen', booth.station);
      }
    });
    return booth;
  }

  #place(each: Part, booth: Booth): void {
    const { actor, role } = each;
    actor.enter(role, booth.station, booth.view, {
      ready: () => emitReady(each, true),
      problem: (problem) => this.#complain(actor.element, problem),
    });
    this.#placed.set(actor, { role, booth });
  }

  /** Shows the controls of the session that the camera is on. */
  #update(): void {
    const { stage } = this;
    this.#cameras.update();
    const isOnAll = stage.preset === 'wide' && stage.stations.length > 1;
    const [actor, place] = [...this.#placed].find(([{ station }]) => !isOnAll && station === stage.subject) ?? [];
    const booth = place?.booth;
    if (booth === this.#panels?.booth) return;
    this.#closePanels();
    if (!actor || !booth?.view) return;
    const { view, station } = booth;
    this.#panels = { booth, closing: new AbortController() };
    const attempt = async (work: () => Promise<unknown>) => {
      await work().catch((error) => this.#complain(actor.element, problemOf(error)));
    };
    mountPanels(
      { view, signal: this.#panels.closing.signal, say: (message) => this.#say(message), attempt },
      {
        stage,
        station,
        frame: this.#frame,
        screen: this.#screen,
        isLent: booth.source?.view !== undefined,
        hasVoice: actor.element.hasAttribute('voice'),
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

  #complain(element: Element, problem: Problem): void {
    this.#say(problem.message);
    emit(element, 'agent:error', problem);
  }
}
