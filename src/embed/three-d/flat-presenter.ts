import { coloursOf } from '../../scene/character/colours.ts';
import type { SessionView } from '../client/index.ts';
import { type AgentSessionElement, defineAgentSession } from '../element/agent-session.ts';
import { part } from '../element/dom.ts';
import type { AgentController } from './agent-controller.ts';
import { type AgentEntry, emitReady, type Presenter } from './presenter.ts';

const SVG = 'http://www.w3.org/2000/svg';

/** Without WebGL: the flat viewer for each session, and a drawn portrait for each agent that has none. */
export class FlatPresenter implements Presenter {
  readonly #node = part('div', 'flat');
  #viewers = new Map<string, AgentSessionElement>();
  #entries: AgentEntry[] = [];

  constructor(root: ShadowRoot) {
    defineAgentSession();
    root.append(this.#node);
  }

  setAgents(entries: AgentEntry[]): void {
    const viewers = new Map<string, AgentSessionElement>();
    const nodes = entries.flatMap(({ config: { session, agentId } }) => {
      if (!session) return createPortrait(agentId);
      if (session.view) return [];
      const key = JSON.stringify(session);
      const viewer = viewers.get(key) ?? this.#viewers.get(key) ?? document.createElement('agent-session');
      const theme = (this.#node.getRootNode() as ShadowRoot).host.getAttribute('theme');
      if (theme) viewer.setAttribute('theme', theme);
      viewer.setAttribute('hide', 'steps');
      viewers.set(key, Object.assign(viewer, session));
      return viewer;
    });
    this.#node.replaceChildren(...new Set(nodes));
    const added = entries.filter(
      ({ controller }) => !this.#entries.some((earlier) => earlier.controller === controller),
    );
    this.#viewers = viewers;
    this.#entries = entries;
    for (const each of added) {
      each.controller.bus.agentId = each.config.agentId || undefined;
      // After the viewers have connected.
      queueMicrotask(() => emitReady(each, false));
    }
  }

  viewOf(controller: AgentController): SessionView | undefined {
    const session = this.#entries.find((each) => each.controller === controller)?.config.session;
    return session && (session.view ?? this.#viewers.get(JSON.stringify(session))?.view);
  }

  close(): void {
    this.#node.remove();
  }
}

function createPortrait(agentId: string): Element {
  const { top, trim, shell, glow } = coloursOf(agentId || undefined);
  const svg = document.createElementNS(SVG, 'svg');
  const attributes = { viewBox: '0 0 100 100', class: 'portrait', role: 'img', 'aria-label': "The agent's avatar" };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  for (const [fill, x, y, width, height, rx] of [
    [top, 24, 70, 52, 50, 20],
    [trim, 10, 30, 80, 22, 8],
    [trim, 45, 2, 10, 10, 5],
    [shell, 17, 14, 66, 54, 20],
    ['#171a30', 24, 23, 52, 37, 14],
    [glow, 35, 33, 8, 12, 4],
    [glow, 57, 33, 8, 12, 4],
    [glow, 45, 50, 10, 3, 1.5],
  ]) {
    const shape = svg.appendChild(document.createElementNS(SVG, 'rect'));
    for (const [name, value] of Object.entries({ fill, x, y, width, height, rx })) shape.setAttribute(name, `${value}`);
  }
  return svg;
}
