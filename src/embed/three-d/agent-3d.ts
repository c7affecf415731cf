import type { SkillFiles, SkillListing } from '../../protocol/knowledge.ts';
import { GESTURES } from '../../scene/avatar/behaviour.ts';
import { EMOTIONS } from '../../scene/avatar/empathy.ts';
import type { AgentBus, Emotion, GazeTarget, Stage } from '../../scene/index.ts';
import { Connection } from '../../sdk/connection.ts';
import type { SessionView } from '../client/session-view.ts';
import { reflectAttributes } from '../element/custom-element.ts';
import { AgentController, type AgentEntry, type SessionSource } from './agent-controller.ts';
import { AgentStage } from './agent-stage.ts';
import { SceneElement } from './scene-element.ts';
import { speakAloud } from './voice.ts';

const GAZES = ['user', 'screen', 'keyboard'];

/** Shows an agent at its desk if it has a session, and standing if not. Its methods wait until it is ready. */
export class Agent3D extends SceneElement {
  static {
    reflectAttributes(Agent3D.prototype, { agentId: 'agent-id', body: 'body' });
  }

  declare agentId: string;
  declare body: string;
  readonly #controller = new AgentController(this);
  #parent: AgentStage | undefined;
  #stopVoice: (() => void) | undefined;
  #isReady = false;
  #waiting: (() => void)[] = [];

  constructor() {
    super();
    const wake = (isReady: boolean) => {
      this.#isReady ||= isReady;
      for (const resolve of this.#waiting.splice(0)) resolve();
    };
    this.addEventListener('agent:ready', () => wake(true));
    this.addEventListener(
      'agent:error',
      (event) => (event as CustomEvent).detail?.code === 'stage_full' && wake(false),
    );
  }

  get bus(): AgentBus {
    return this.#controller.bus;
  }

  get view(): SessionView | undefined {
    return this.#controller.viewer?.view;
  }

  override get stage(): Stage | undefined {
    return this.#parent?.stage ?? super.stage;
  }

  override connectedCallback(): void {
    this.#parent = this.parentElement instanceof AgentStage ? this.parentElement : undefined;
    this.toggleAttribute('data-staged', this.#parent !== undefined);
    this.#stopVoice = speakAloud(this.bus, () => this.getAttribute('voice'));
    super.connectedCallback();
  }

  override disconnectedCallback(): void {
    this.#stopVoice?.();
    super.disconnectedCallback();
    this.#parent = undefined;
  }

  override scheduleSync(): void {
    // Its own scene is synced first, so that an agent moved onto a stage has left that scene before it enters.
    super.scheduleSync();
    this.#parent?.scheduleSync();
  }

  override dispose(): void {
    this.#stopVoice?.();
    super.dispose();
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** Shows the text in a bubble, and reads it aloud if the element has `voice`. `sentiment` runs from -1 to 1. */
  async say(text: string, options?: { sentiment?: number }): Promise<void> {
    if (typeof text !== 'string') throw new Error('say takes a string.');
    await this.#ready();
    this.bus.emit('speak', { text, sentiment: options?.sentiment });
  }

  /** Sends the session's brain an instruction. */
  async ask(instruction: string): Promise<void> {
    await this.#ready();
    if (!this.view) throw new Error('ask needs a session: give the element a session-id.');
    await this.view.api.instruct(instruction);
  }

  /** Acts out a gesture, or plays the model's clip with that in its name. `duration` is in milliseconds. */
  async play(name: string, options?: { duration?: number }): Promise<void> {
    await this.#ready();
    if (typeof name !== 'string' || name === '' || this.#controller.member?.avatar.knows(name) === false) {
      throw new Error(`There is no gesture or clip "${name}". The gestures are ${GESTURES.join(', ')}.`);
    }
    this.bus.emit('gesture', { name, duration: options?.duration });
  }

  async lookAt(target: GazeTarget | 'camera'): Promise<void> {
    const gaze = target === 'camera' ? 'user' : target;
    const isShare = (value: unknown) => typeof value === 'number' && value >= 0 && value <= 1;
    if (typeof gaze === 'string' ? !GAZES.includes(gaze) : !(isShare(gaze?.x) && isShare(gaze?.y))) {
      throw new Error(`lookAt takes ${GAZES.join(', ')}, or a point {x, y} of the screen, each from 0 to 1.`);
    }
    await this.#ready();
    this.bus.emit('look-at', { target: gaze });
  }

  async expressEmotion(trigger: Emotion, weight = 1): Promise<void> {
    if (!EMOTIONS.includes(trigger)) throw new Error(`The emotions are ${EMOTIONS.join(', ')}.`);
    if (!(typeof weight === 'number' && weight >= 0 && weight <= 1)) throw new Error('A weight runs from 0 to 1.');
    await this.#ready();
    this.bus.emit('emote', { trigger, weight });
  }

  /**
   * Installs a skill on this agent: a URL, the text of a SKILL.md, or a folder's files by name. It needs the owner's API
   * key, as `apiKey`, or their sign-in on the server's own pages.
   */
  async installSkill(skill: string | SkillFiles, options?: { apiKey?: string }): Promise<SkillListing> {
    const agentId = this.agentId || this.view?.state.session?.agent.id;
    if (!agentId) throw new Error('installSkill needs an agent: give the element an agent-id.');
    const files = typeof skill === 'string' ? { 'SKILL.md': skill } : skill;
    const json = typeof skill === 'string' && /^https?:\/\//i.test(skill) ? { url: skill } : { files };
    const connection = new Connection(this.origin(this.#parent?.server), options?.apiKey);
    return connection.call('POST /api/agents/:id/skills', { id: agentId, json });
  }

  /** Describes this agent for a stage whose server is `fallback`, and whose own session is `room`. */
  entryFor(fallback?: string, room?: SessionSource): AgentEntry | undefined {
    if (this.isDisposed) return undefined;
    const server = this.origin(fallback);
    const own = this.source(server);
    const { agentId, body } = this;
    return {
      controller: this.#controller,
      config: { server, agentId, body, session: own ?? room, isMember: !own && !!room },
    };
  }

  protected listEntries(): AgentEntry[] | undefined {
    const entry = this.#parent ? undefined : this.entryFor();
    return entry && [entry];
  }

  async #ready(): Promise<void> {
    if (!this.isConnected) throw new Error('Put <agent-3d> on the page first.');
    if (!this.#isReady && !this.isDisposed) {
      (this.#parent ?? this).boot();
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    if (this.isDisposed) throw new Error('This <agent-3d> has been disposed.');
    if (!this.#isReady) throw new Error('The stage has no space for this <agent-3d>.');
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'agent-3d': Agent3D;
  }
}
