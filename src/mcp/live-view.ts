import { readFile } from 'node:fs/promises';
import type { ReadResourceResult, Resource } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { LIVE_VIEW_KEY, type LiveView } from '../protocol/live-view.ts';
import type { SessionHandle } from '../sdk/index.ts';
import type { McpConnectionState } from './connection-state.ts';
import { reply } from './reply.ts';
import { defineTool, READS, sessionId } from './tool.ts';

export const APPS_EXTENSION = 'io.modelcontextprotocol/ui';

export const LIVE_VIEW = {
  uri: 'ui://agent-computer/live-view',
  name: 'live-view',
  description: "A session's live picture and steps, where a person can take over",
  mimeType: 'text/html;profile=mcp-app',
} satisfies Resource;

// Two levels up is the package's root, from src/ and from dist/.
const SCRIPT = new URL('../../dist/bundles/mcp-app/app.js', import.meta.url);
const TOKEN_TTL_S = 86_400;

/** The page holds its own script, so the server is the one origin that the host is asked to allow. */
export async function readLiveView(state: McpConnectionState): Promise<ReadResourceResult> {
  const { origin } = new URL((await state.computer()).connection.url);
  const script = (await readFile(SCRIPT, 'utf8')).replace(/<(?=\/script|!--)/gi, '\\x3C');
  const csp = { connectDomains: [origin, origin.replace(/^http/, 'ws')], resourceDomains: [origin] };
  const text = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Agent Computer</title><body><script type="module">${script}</script></body></html>`;
  const ui = { csp, permissions: { clipboardWrite: {} }, prefersBorder: false };
  return { contents: [{ uri: LIVE_VIEW.uri, mimeType: LIVE_VIEW.mimeType, text, _meta: { ui } }] };
}

/** Gives the app a token with which the person can take over. It travels in `_meta`, which the model is not shown. */
export async function liveViewMeta(state: McpConnectionState, id: string): Promise<Record<string, LiveView>> {
  const { connection } = await state.computer();
  const own = connection.as(state.tokenOf(id));
  const issue = async (scope: 'watch' | 'control'): Promise<string> => {
    const json = { name: 'MCP App', scopes: [scope], ttlS: TOKEN_TTL_S };
    return (await own.call('POST /api/sessions/:id/tokens', { id, json })).token;
  };
  const [token, watchToken] = await Promise.all([issue('control'), issue('watch')]);
  const watchUrl = `${connection.url}/live/${id}?token=${watchToken}`;
  return { [LIVE_VIEW_KEY]: { server: connection.url, sessionId: id, token, watchToken, watchUrl } };
}

const linkIfOpen = async (session: SessionHandle): Promise<string | undefined> =>
  (await session.info()).endReason ? undefined : session.controlLink();

export const VIEW_TOOL = defineTool({
  name: 'session_view',
  description: 'Shows your user the live screen in this chat, where they can take over.',
  group: 'app',
  input: z.strictObject({ sessionId }),
  annotations: READS,
  opensApp: true,
  async run({ sessionId: id }, call) {
    const session = await call.session(id);
    const [meta, controlUrl] = await Promise.all([liveViewMeta(call.state, session.id), linkIfOpen(session)]);
    const text = `The session is shown in the chat.${controlUrl ? ` Your user can also take over at ${controlUrl}` : ''}`;
    return { ...reply(text, { sessionId: session.id, controlUrl }), meta };
  },
});
