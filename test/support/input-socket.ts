import { once } from 'node:events';
import { expect } from 'vitest';
import { WebSocket } from 'ws';

/** A person on a session's input socket. `next` takes the oldest reply of a type that has not been taken. */
export async function openInput(url, sessionId, hello, headers = {}) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/api/sessions/${sessionId}/input`, { headers });
  const replies = [];
  socket.on('message', (data) => replies.push(JSON.parse(data)));
  const closed = once(socket, 'close').then(([code]) => code);
  await once(socket, 'open');
  let lastId = 0;
  const send = (...messages) => {
    for (const message of messages) socket.send(JSON.stringify(message));
  };
  async function next(type, fits = () => true) {
    const index = () => replies.findIndex((reply) => reply.type === type && fits(reply));
    await expect.poll(index, { interval: 5, message: `no "${type}" came` }).not.toBe(-1);
    return replies.splice(index(), 1)[0];
  }
  const key = (key, more = {}) =>
    send({ type: 'key', down: true, key, ...more }, { type: 'key', down: false, key, ...more });
  send(hello);
  return {
    socket,
    replies,
    closed,
    send,
    next,
    key,
    type: (text) => [...text].map((character) => key(character)),
    click: (x, y) => send({ type: 'down', x, y }, { type: 'up', x, y }),
    async take() {
      send({ type: 'take' });
      return (await next('granted')).fence;
    },
    async release() {
      send({ type: 'release' });
      await next('released');
    },
    act(action) {
      const id = ++lastId;
      send({ type: 'action', id, action });
      return next('done', (reply) => reply.id === id);
    },
  };
}
