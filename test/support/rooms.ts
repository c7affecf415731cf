import { expect } from 'vitest';
import { AgentComputer } from '../../src/sdk/index.ts';
import { finish, startModelServer } from './model-server.ts';

/** One scripted model for a room's members: each has its own list of replies, and says "Done." once that runs out. */
export async function startCast() {
  const scripts = new Map();
  const nameIn = ({ text }) => /You are (.+?), a member of the room/.exec(text)[1];
  const model = await startModelServer((request) => {
    const reply = scripts.get(nameIn(request))?.shift() ?? finish('Done.');
    return typeof reply === 'function' ? reply(request) : reply;
  });
  return {
    ...model,
    flags: ['--model', 'openai-compatible/scripted', '--model-base-url', model.baseUrl],
    script: (name, ...replies) => scripts.set(name, replies),
  };
}

/** A reply that a model holds back until `give()`. `asked` resolves when the model has been asked for it. */
export function heldReply(reply) {
  const held = {};
  const given = new Promise((resolve) => Object.assign(held, { give: () => resolve(reply) }));
  const asked = new Promise((resolve) => {
    held.reply = () => {
      resolve();
      return given;
    };
  });
  return Object.assign(held, { asked });
}

export const sdkOf = ({ url, apiKey }, secret = apiKey) => new AgentComputer({ url, apiKey: secret });

/** Their ids. */
export async function newAgents(api, ...names) {
  const ids = [];
  for (const name of names) ids.push((await api.post('/api/agents', { name })).body.id);
  return ids;
}

/** Polls a part of a room. */
export const roomHas = (room, part) => expect.poll(async () => part(await room.info()), { timeout: 60_000 });
