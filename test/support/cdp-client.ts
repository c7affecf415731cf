import { once } from 'node:events';
import { WebSocket } from 'ws';

/** A bare CDP client, for what no library would send. `closed` resolves with the server's reason. */
export async function rawClient(url, headers = {}) {
  const socket = new WebSocket(url, { headers });
  const closed = new Promise((resolve) => socket.on('close', (_code, reason) => resolve(String(reason))));
  const messages = [];
  const calls = new Map();
  let lastId = 0;
  socket.on('message', (data) => {
    const message = JSON.parse(data);
    messages.push(message);
    calls.get(message.id)?.(message);
  });
  await once(socket, 'open');

  async function send(method, params = {}, sessionId = undefined) {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    const answered = new Promise((resolve) => calls.set(id, resolve));
    const { result, error } = await Promise.race([answered, closed.then((message) => ({ error: { message } }))]);
    if (error) throw new Error(error.message);
    return result;
  }

  /** Attaches to the first page, and returns the way to send to it. */
  async function firstPage() {
    const { targetId } = (await send('Target.getTargets')).targetInfos.find(({ type }) => type === 'page');
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
    return (method, params) => send(method, params, sessionId);
  }

  return { socket, closed, messages, send, firstPage };
}
