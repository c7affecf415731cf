import type { IncomingMessage } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';

/** Playwright sends an upload of up to 50 MB as base64, and Chromium closes its pipe at 100 MB. */
const MAX_MESSAGE_BYTES = 72 * 1024 * 1024;

/** Completes the handshake. With a bad one it answers the client itself, and returns nothing. */
export function acceptWebSocket(
  request: IncomingMessage,
  head: Buffer,
  maxPayload: number = MAX_MESSAGE_BYTES,
): WebSocket | undefined {
  let accepted: WebSocket | undefined;
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload });
  server.handleUpgrade(request, request.socket, head, (socket) => {
    accepted = socket;
  });
  return accepted;
}
