import { coloursOf } from '../../scene/character/colours.ts';
import { type AgentSessionElement, defineAgentSession } from '../element/agent-session.ts';
import { part, svg } from '../element/dom.ts';
import type { AgentEntry } from './agent-controller.ts';

/** Where there is no WebGL, this shows the flat viewer for each session, and a portrait for an agent with none. */
export class FlatPresenter {
  readonly #node = part('div', 'flat');
  #viewers = new Map<string, AgentSessionElement>();
  #entries: AgentEntry[] = [];

  constructor(root: ShadowRoot) {
    defineAgentSession();
    root.append(this.#node);
  }

  setAgents(entries: AgentEntry[]): void {
    const viewers = new Map<string, AgentSessionElement>();
    for (const { controller } of this.#entries) controller.exit();
    const nodes = entries.flatMap(({ controller, config: { session, agentId } }) => {
      controller.viewer = session;
      if (!session) return createPortrait(agentId);
      if (session.view) return [];
      const key = JSON.stringify(session);
      const viewer = viewers.get(key) ?? this.#viewers.get(key) ?? document.createElement('agent-session');
      const theme = (this.#node.getRootNode() as ShadowRoot).host.getAttribute('theme');
      if (theme) viewer.setAttribute('theme', theme);
      viewer.setAttribute('hide', 'steps');
      viewers.set(key, Object.assign(viewer, session));
      controller.viewer = viewer;
      return viewer;
    });
    this.#node.replaceChildren(...new Set(nodes));
    const added = entries.filter(
      ({ controller }) => !this.#entries.some((earlier) => earlier.controller === controller),
    );
    this.#viewers = viewers;
    this.#entries = entries;
    for (const { controller, config } of added) {
      controller.bus.agentId = config.agentId || undefined;
      // The event waits until the viewers have connected.
      queueMicrotask(() => controller.emitReady(config, false));
    }
  }

  close(): void {
    this.setAgents([]);
    this.#node.remove();
  }
}

function createPortrait(agentId: string): Element {
  const { top, trim, shell, glow } = coloursOf(agentId || undefined);
  const shapes = [
    [top, 24, 70, 52, 50, 20],
    [trim, 10, 30, 80, 22, 8],
    [trim, 45, 2, 10, 10, 5],
    [shell, 17, 14, 66, 54, 20],
    ['#171a30', 24, 23, 52, 37, 14],
    [glow, 35, 33, 8, 12, 4],
    [glow, 57, 33, 8, 12, 4],
    [glow, 45, 50, 10, 3, 1.5],
  ] as const;
  const parts = shapes.map(([fill, x, y, width, height, rx]) => svg('rect', { fill, x, y, width, height, rx }));
  return svg(
    'svg',
    { viewBox: '0 0 100 100', class: 'portrait', role: 'img', 'aria-label': "The agent's avatar" },
    ...parts,
  );
}
