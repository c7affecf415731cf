import { call } from '../api.ts';

export const WATCH_DAYS = 30;

/** Makes a token that the session's list of tokens will show under `name`. */
export const mintWatchToken = (id: string, name: string) =>
  call('POST /api/sessions/:id/tokens', { id, json: { name, scopes: ['watch'], ttlS: WATCH_DAYS * 86_400 } });

export const linkWith = (path: string, token?: string): string =>
  `${location.origin}${path}${token ? `?${new URLSearchParams({ token })}` : ''}`;

export function embedSnippet(sessionId: string, token?: string, tag = 'agent-session'): string {
  const attributes = `session-id="${sessionId}"${token ? ` token="${token}"` : ''}`;
  return `<script src="${location.origin}/embed.js"></script>\n<${tag} ${attributes}></${tag}>`;
}

export function frameSnippet(sessionId: string, token?: string): string {
  return `<iframe src="${linkWith(`/embed/${sessionId}`, token)}" title="An agent at work" width="960" height="540" allow="fullscreen"></iframe>`;
}

export function sdkSnippet(apiKey: string, job: 'task' | 'demo' | 'none'): string {
  const request = {
    task: "{ task: 'Say what this page is for', startUrl: 'https://example.com' }",
    demo: '(await computer.serverInfo()).demo',
    none: "{ startUrl: 'https://example.com', idleTimeoutS: 5 }",
  }[job];
  return `import { AgentComputer, describeEvent, verifyReceipt } from './agent-computer.mjs';

const computer = new AgentComputer({ url: '${location.origin}', apiKey: '${apiKey}' });
const session = await computer.startSession(${request});
console.log('Watch at', session.watchUrl);
for await (const event of session.events()) console.log(describeEvent(event));
const receipt = await verifyReceipt(await session.stop(), await computer.jwks());
console.log(receipt.result?.summary);`;
}

export function mcpSnippet(apiKey: string): string {
  const server = { type: 'http', url: `${location.origin}/mcp`, headers: { Authorization: `Bearer ${apiKey}` } };
  return JSON.stringify({ mcpServers: { 'agent-computer': server } }, null, 2);
}
