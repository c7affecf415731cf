import { AgentBus, type Member, type Station } from '../../scene/index.ts';
import { Connection } from '../../sdk/connection.ts';
import { type Problem, problemOf, type SessionAddress } from '../client/session-api.ts';
import type { SessionView } from '../client/session-view.ts';
import { emit } from '../element/custom-element.ts';
import { animateSession } from './session-animation.ts';

/** The scene connects to this session, unless the `<agent-session>` around it lends its `view`. */
export interface SessionSource extends SessionAddress {
  view?: SessionView;
}

export function isSameSession(one: SessionSource | undefined, other: SessionSource | undefined): boolean {
  return (['server', 'sessionId', 'token', 'ticket', 'view'] as const).every((key) => one?.[key] === other?.[key]);
}

export function isSameConfig(one: AgentConfig, other: AgentConfig): boolean {
  const keys = ['server', 'agentId', 'body', 'isMember'] as const;
  return keys.every((key) => one[key] === other[key]) && isSameSession(one.session, other.session);
}

export interface AgentConfig {
  server: string;
  agentId: string;
  body: string;
  session: SessionSource | undefined;
  /** A member shares its stage's session with others. */
  isMember: boolean;
}

export interface AgentEntry {
  controller: AgentController;
  config: AgentConfig;
}

const PICTURE = /\.(png|jpe?g|gif|webp|avif|svg)([?#]|$)/i;

/** Puts one agent in a scene: it joins a station, loads its body, and acts out its session. */
export class AgentController {
  readonly element: HTMLElement;
  readonly bus = new AgentBus();
  member: Member | undefined;
  station: Station | undefined;
  /** This is whatever holds the session's client: the agent's station, or the flat viewer that stands in for it. */
  viewer: { readonly view?: SessionView } | undefined;
  #leaving: AbortController | undefined;

  constructor(element: HTMLElement) {
    this.element = element;
  }

  enter(
    config: AgentConfig,
    station: Station,
    view: SessionView | undefined,
    onProblem: (problem: Problem) => void,
  ): void {
    this.bus.agentId = config.agentId || undefined;
    const member = station.join(this.bus);
    Object.assign(this, { member, station, viewer: { view } });
    this.#leaving = new AbortController();
    const { signal } = this.#leaving;
    if (view) member.onClose(animateSession(view, this.bus, config.isMember ? config.agentId : undefined));
    this.#loadBody(config, member, signal)
      .catch((error) => signal.aborted || onProblem(problemOf(error, 'bad_model')))
      .then(() => {
        if (signal.aborted) return;
        if (!view) this.bus.emit('gesture', { name: 'wave' });
        this.emitReady(config, true);
      });
  }

  emitReady({ session }: AgentConfig, webgl: boolean): void {
    emit(this.element, 'agent:ready', { agentId: this.bus.agentId, sessionId: session?.sessionId, webgl });
  }

  exit(): void {
    this.#leaving?.abort();
    if (this.member) this.station?.leave(this.member);
    this.member = this.station = this.viewer = undefined;
  }

  async #loadBody({ server, agentId, body }: AgentConfig, member: Member, signal: AbortSignal): Promise<void> {
    if (body) return member.wear(body);
    const view = this.viewer?.view;
    if (!agentId && view) {
      // The figure stays unseen until its colours are known.
      member.avatar.figure.visible = false;
      this.bus.agentId = await waitForAgentId(view);
      signal.throwIfAborted();
      member.avatar.figure.visible = true;
      await member.wear(null);
    }
    if (!this.bus.agentId) return;
    const lookUp = new Connection(server).call('GET /api/agents/:id', { id: this.bus.agentId, signal, attempts: 1 });
    // A session can outlive its agent's listing, and then the default character stays.
    const profile = await (view ? lookUp.catch(console.debug) : lookUp);
    signal.throwIfAborted();
    if (profile?.avatar && !PICTURE.test(profile.avatar)) await member.wear(profile.avatar);
  }
}

function waitForAgentId(view: SessionView): Promise<string | undefined> {
  return new Promise((resolve) => {
    const check = () => {
      const { session, problem } = view.state;
      if (!session && !problem) return;
      stop();
      resolve(session?.agent.id);
    };
    const stop = view.on('state', check);
    check();
  });
}
