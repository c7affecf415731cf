// This is the script of /embed/:id. It fills the frame with one element, and talks to the page around it.
import { problemOf } from '../client/session-api.ts';
import type { ViewState } from '../client/session-view.ts';
import { redeemTicket } from '../client/tickets.ts';
import { adoptStyles } from '../element/dom.ts';
import { type Command, openBridge } from './bridge.ts';

const SESSION_COMMANDS = ['pause', 'resume', 'takeOver', 'handBack', 'seek', 'instruct', 'stop'];
const SCENE_COMMANDS = ['say', 'ask', 'play', 'lookAt', 'expressEmotion', 'dispose', 'installSkill'];
const EVENTS = ['session:event', 'session:control', 'session:end', 'session:error', 'agent:ready', 'agent:error'];
const STYLE = 'html, body, body > * { display: block; height: 100%; margin: 0; --agent-radius: 0 }';

/** The server checks these settings, and writes them into the page. */
interface Settings {
  view: 'session' | '3d' | 'stage';
  sessionIds: string[];
  origins: string[];
  /** If this is set, nothing is shown until `setToken` arrives. */
  waits: boolean;
  ticket?: string;
  attributes: Record<string, string>;
  problem?: { code: string; message: string };
}

const settings: Settings = JSON.parse(document.body.dataset.settings ?? '');
const isScene = settings.view !== 'session';

function isFramedByAnotherSite(): boolean {
  try {
    return parent.location.origin !== location.origin;
  } catch {
    // A browser throws when a frame reads another origin's location.
    return true;
  }
}

// Being allowed to frame the viewer must not lend a site the visitor's sign-in.
if (isFramedByAnotherSite()) {
  const send = fetch;
  window.fetch = (input, init) => send(input, { ...init, credentials: 'omit' });
}

adoptStyles(document, STYLE);

const agents = settings.sessionIds.map((id) => {
  const agent: HTMLElement = document.createElement(isScene ? 'agent-3d' : 'agent-session');
  for (const [name, value] of Object.entries(settings.attributes)) agent.setAttribute(name, value);
  if (!settings.waits && !settings.ticket) agent.setAttribute('session-id', id);
  return { id, agent };
});

function requireAgent(sessionId: unknown = agents[0]?.id): { id: string; agent: HTMLElement } {
  const found = agents.find(({ id }) => id === sessionId);
  if (found) return found;
  throw new Error(`This frame does not show the session ${sessionId}.`);
}

let selected = requireAgent().agent;
const commands = new Map<string, Command>();
for (const name of isScene ? SCENE_COMMANDS : SESSION_COMMANDS) {
  commands.set(name, async (...args) => {
    const agent = selected;
    await customElements.whenDefined(agent.localName);
    const method = Reflect.get(agent, name);
    if (typeof method !== 'function') throw new Error(`<${agent.localName}> cannot ${name}.`);
    return method.apply(agent, args);
  });
}
function setToken(token: unknown, sessionId?: unknown): void {
  if (typeof token !== 'string') throw new Error('setToken takes a token, as a string.');
  const { id, agent } = requireAgent(sessionId);
  agent.setAttribute('token', token);
  agent.setAttribute('session-id', id);
}
commands.set('setToken', setToken);
if (settings.view === 'stage') {
  commands.set('select', (sessionId) => {
    selected = requireAgent(sessionId).agent;
  });
}

const portable = (state: ViewState | undefined): object => ({ ...state, replay: state?.replay !== undefined });
if (!isScene) commands.set('getState', () => portable(document.querySelector('agent-session')?.view?.state));

const post = openBridge(settings.origins, commands);
// The listeners use the capture phase, which also hears events that do not bubble.
for (const name of EVENTS) addEventListener(name, (event) => post(name, (event as CustomEvent).detail), true);
addEventListener('session:state', ({ detail }) => post('session:state', portable(detail)));

const stage = settings.view === 'stage' ? document.body.appendChild(document.createElement('agent-stage')) : undefined;
(stage ?? document.body).append(...agents.map(({ agent }) => agent));
post('ready');
if (settings.problem) post('session:error', settings.problem);
if (settings.ticket) {
  redeemTicket(location.origin, settings.ticket).then(setToken, (error) => {
    post('session:error', problemOf(error));
    setToken('');
  });
}
