// This file imports nothing, so that the MCP App's page can use it without loading the schemas.

/** Every result has its data under this key of `_meta`, which hosts keep from their model. */
export const DATA_KEY = 'agent-computer/data';

/** The key of a tool result's `_meta` that tells the MCP App which session to show. */
export const LIVE_VIEW_KEY = 'agent-computer/live-view';

export interface LiveView {
  server: string;
  sessionId: string;
  token: string;
  watchToken: string;
  watchUrl: string;
}
