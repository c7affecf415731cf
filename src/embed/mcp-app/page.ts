// This is the MCP App: the page that a host shows in its chat, beside the result of a tool.
import { App } from '@modelcontextprotocol/ext-apps';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { DATA_KEY, LIVE_VIEW_KEY, type LiveView } from '../../protocol/live-view.ts';
import { defineAgentSession } from '../element/agent-session.ts';
import { adoptStyles, button, h, setText, show } from '../element/dom.ts';
import { THEME } from '../element/theme-style.ts';

const STYLE = /* css */ `
:root { color-scheme: light dark; }
body { margin: 0; font: 13px system-ui, sans-serif; }
[hidden] { display: none !important; }
.full body { display: flex; flex-direction: column; height: 100vh; }
.full agent-session { flex: 1; min-height: 0; }`;

const FOOTER_STYLE = /* css */ `
footer { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; padding: 6px 2px; color: var(--text); }
p { flex: 1; overflow-wrap: anywhere; }`;

/** The library's own types for these do not resolve under `NodeNext`. */
interface HostContext {
  theme?: string;
  displayMode?: string;
  availableDisplayModes?: string[];
}

/** The chat tells the steps itself, and hosts limit the height of what is shown in it. */
const HIDDEN_INLINE = 'steps';
const UNREACHABLE = 'This chat cannot reach the server. Your browser may.';
const UNPLAYABLE = 'This chat cannot play the recording. Your browser may.';
const NO_DOWNLOADS = 'This chat did not save the file. Your browser can.';

defineAgentSession();
adoptStyles(document, STYLE);

const app = new App({ name: 'agent-computer', version: '1' }, { availableDisplayModes: ['inline', 'fullscreen'] });
const viewer = document.createElement('agent-session');
viewer.setAttribute('hide', HIDDEN_INLINE);
const status = h('p', { role: 'status' }, 'Starting the computer…');
let view: LiveView | undefined;
let canExpand = false;

const isFull = (): boolean => document.documentElement.classList.contains('full');
const resize = button('Expand', async () => {
  const { mode } = await app.requestDisplayMode({ mode: isFull() ? 'inline' : 'fullscreen' });
  applyContext({ displayMode: mode });
});
const open = button('Open in the browser', openInBrowser);
for (const element of [viewer, resize, open]) show(element, false);
// In a shadow root, the footer can have the viewer's own theme.
const bar = h('div');
const barRoot = bar.attachShadow({ mode: 'open' });
adoptStyles(barRoot, THEME + FOOTER_STYLE);
barRoot.append(h('footer', {}, status, resize, open));
document.body.append(viewer, bar);

function applyContext({ theme, displayMode, availableDisplayModes }: HostContext = {}): void {
  if (theme) {
    for (const element of [viewer, bar]) element.setAttribute('theme', theme);
    document.documentElement.style.colorScheme = theme;
  }
  if (availableDisplayModes) canExpand = availableDisplayModes.includes('fullscreen');
  show(resize, view && canExpand);
  if (!displayMode) return;
  document.documentElement.classList.toggle('full', displayMode === 'fullscreen');
  viewer.setAttribute('hide', displayMode === 'fullscreen' ? '' : HIDDEN_INLINE);
  setText(resize, displayMode === 'fullscreen' ? 'Shrink' : 'Expand');
}

/** A link that can take over works once and not for long, so each press asks for a new one. */
async function openInBrowser(): Promise<void> {
  if (!view) return;
  const request = { name: 'session_view', arguments: { sessionId: view.sessionId } };
  const asking = app.getHostCapabilities()?.serverTools ? app.callServerTool(request) : undefined;
  const result: CallToolResult | undefined = await asking?.catch(() => undefined);
  const fresh = result?._meta?.[DATA_KEY] as { controlUrl?: string } | undefined;
  await app.openLink({ url: fresh?.controlUrl ?? view.watchUrl });
}

/** The host's sandbox allows no download. If the host cannot save the file either, the session's page can. */
async function saveThroughHost(file: File): Promise<void> {
  if (!app.getHostCapabilities()?.downloadFile) return setText(status, NO_DOWNLOADS);
  const resource = { uri: `file:///${file.name}`, mimeType: 'application/json', text: await file.text() };
  const saving = app.downloadFile({ contents: [{ type: 'resource', resource }] });
  if ((await saving.catch(() => ({ isError: true }))).isError) setText(status, NO_DOWNLOADS);
}

function showSession({ server, sessionId, token }: LiveView): void {
  for (const [name, value] of Object.entries({ server, token, 'session-id': sessionId }))
    viewer.setAttribute(name, value);
  show(viewer, true);
  show(resize, canExpand);
  show(open, app.getHostCapabilities()?.openLinks);
  setText(status, '');
}

// A host's policy can refuse the connection, which the viewer cannot tell from an outage.
viewer.addEventListener('session:state', ({ detail: { isReconnecting, replay } }) => {
  const ending = replay?.status === 'failed' ? UNPLAYABLE : '';
  if (status.textContent !== NO_DOWNLOADS) setText(status, isReconnecting ? UNREACHABLE : ending);
});
viewer.addEventListener('session:download', (event) => {
  event.preventDefault();
  void saveThroughHost(event.detail);
});
// Hosts allow video from the server, but not from a `blob:`, and only a watch token may stand in the video's address.
viewer.addEventListener('session:end', () => view && viewer.setAttribute('token', view.watchToken));
app.onhostcontextchanged = applyContext;
app.ontoolcancelled = () => setText(status, 'The call was cancelled.');
app.ontoolresult = ({ _meta, content, isError }: CallToolResult) => {
  view = _meta?.[LIVE_VIEW_KEY] as LiveView | undefined;
  if (view) return showSession(view);
  const [words] = content.flatMap((block) => (block.type === 'text' ? block.text : []));
  setText(status, isError && words ? words : 'There is nothing to show yet. Ask for the live view again.');
};
// Removing the viewer hands control back.
app.onteardown = async () => {
  viewer.remove();
  return {};
};

await app.connect();
applyContext(app.getHostContext());
