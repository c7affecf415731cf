// This file imports nothing, so that the MCP App's page can use it without loading the schemas.

/** The key of a tool result's `_meta` that tells the MCP App which session to show. */
export const LIVE_VIEW_KEY = 'agent-computer/live-view';

export interface LiveView {
  server: string;
  sessionId: string;
  token: string;
  watchToken: string;
  watchUrl: string;
  /** Only `session_view` gives this, and only while the session is open. */
  controlUrl?: string | undefined;
}
