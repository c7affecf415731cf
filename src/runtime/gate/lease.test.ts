import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { AgentComputerError } from '../../base/errors.ts';
import { SecretVault } from '../../guard/secret-vault.ts';
import { PERSON_GRANT_MS } from './gate.ts';
import { GatedControl } from './gated-control.ts';

const TICK_MS = 5000;
const LIMITS = { ttlMs: 3 * TICK_MS, maxHoldMs: 5 * TICK_MS };
const PERSON = { kind: 'person', id: 'person' };
const typing = (text) => ({ type: 'type', text });
const agent = (id) => ({ kind: 'agent', id: String(id) });

async function settle() {
  for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
}

/** The gate in front of a surface that records each key, with a clock that moves when told. */
function gated() {
  const [keys, sleepers] = [[], new Set()];
  let now = 0;
  const clock = {
    now: () => now,
    sleep: (ms, signal) =>
      new Promise((wake, fail) => {
        const sleeper = { at: now + ms, wake };
        sleepers.add(sleeper);
        signal.addEventListener('abort', () => sleepers.delete(sleeper) && fail(signal.reason));
      }),
  };
  const surface = {
    /** Awaited after each key. */
    afterKey: async () => {},
    async perform({ text }, step) {
      for (const key of text) {
        await step.mayInput();
        keys.push(`${step.actor.id}:${key}`);
        await surface.afterKey();
      }
    },
    observe: async () => ({}),
    handOver: async () => {},
  };
  const files = { put: async (name) => keys.push(name) };
  const control = new GatedControl({ surface, files, clock, vault: new SecretVault(), emit() {} });
  async function tick(count = 1) {
    for (let each = 0; each < count; each++) {
      now += TICK_MS;
      for (const sleeper of [...sleepers]) if (sleeper.at <= now && sleepers.delete(sleeper)) sleeper.wake();
      await settle();
    }
  }
  return { control, keys, tick, surface };
}

/** What the lease should do, with no timers, promises or signals. */
class Model {
  holder = undefined;
  queue = [];
  fence = 0;
  silentMs = 0;
  heldMs = new Map();
  /** The fence under which each last looked, or first acted. */
  seen = new Map();

  pass(next = this.queue.shift()) {
    this.holder = next;
    this.silentMs = 0;
    if (next !== undefined) this.fence++;
  }
  join(id) {
    this.queue.push(id);
    if (this.holder === undefined) this.pass();
  }
  leave(id) {
    this.queue = this.queue.filter((each) => each !== id);
    if (this.holder === id) this.pass();
  }
  touch(id) {
    if (this.holder === id) this.silentMs = 0;
  }
  takeOver() {
    if (typeof this.holder === 'number') this.queue.unshift(this.holder);
    this.pass('person');
  }
  tick() {
    if (this.holder === undefined) return;
    this.silentMs += TICK_MS;
    this.heldMs.set(this.holder, (this.heldMs.get(this.holder) ?? 0) + TICK_MS);
    if (this.silentMs >= (this.holder === 'person' ? PERSON_GRANT_MS : LIMITS.ttlMs)) this.pass();
  }
  yieldIfDue() {
    while (typeof this.holder === 'number' && this.queue.length && this.heldMs.get(this.holder) >= LIMITS.maxHoldMs) {
      this.heldMs.set(this.holder, 0);
      this.queue.push(this.holder);
      this.pass();
    }
  }
  placeOf(id) {
    if (this.holder === id) return { state: 'held', fence: this.fence };
    return this.queue.includes(id) ? { state: 'waiting', position: this.queue.indexOf(id) + 1 } : { state: 'ended' };
  }
}

const refused = (error) => {
  if (error instanceof AgentComputerError) return false;
  throw error;
};

async function play(steps) {
  const { control, keys, tick } = gated();
  const [model, leases, expectedKeys, personFences] = [new Model(), [], [], []];

  async function input(id, send, key) {
    if (model.holder === id && !model.seen.has(id)) model.seen.set(id, model.fence);
    const isAllowed = model.holder === id && model.seen.get(id) === model.fence;
    if (isAllowed) expectedKeys.push(key);
    if (isAllowed) model.touch(id);
    expect(await send(leases[id]).then(() => true, refused)).toBe(isAllowed);
  }
  const moves = {
    join() {
      model.join(leases.length);
      leases.push(control.lease(agent(leases.length), LIMITS));
    },
    release(id) {
      model.leave(id);
      leases[id].release();
    },
    renew(id) {
      model.touch(id);
      expect(leases[id].renew()).toBe(model.placeOf(id).state !== 'ended');
    },
    type: (id) => input(id, (lease) => lease.act(typing('k')), `${id}:k`),
    write: (id) => input(id, (lease) => lease.writeFile(`file ${id}`, Buffer.of()), `file ${id}`),
    async look(id) {
      if (model.holder !== id) return;
      model.seen.set(id, model.fence);
      model.touch(id);
      await leases[id].observe();
    },
    async takeOver() {
      model.takeOver();
      personFences.push(await control.takeOver(PERSON));
    },
    async handBack(id) {
      const fence = personFences.at(-1 - (id % 2));
      const isCurrent = model.holder === 'person' && fence === model.fence;
      if (isCurrent) model.pass();
      expect(await control.handBack(PERSON, fence).then(() => true, refused)).toBe(isCurrent);
    },
    async tick() {
      model.tick();
      await tick();
    },
  };
  async function step(name, id) {
    await moves[name](id);
    model.yieldIfDue();
    await settle();
    const places = leases.map((lease) => lease.place());
    const holders = places.filter(({ state }) => state === 'held').length + Number(control.state().holder === PERSON);
    expect(holders).toBeLessThanOrEqual(1);
    expect(places).toEqual(leases.map((_, each) => model.placeOf(each)));
    expect(leases.map(({ ended }) => ended.aborted)).toEqual(places.map(({ state }) => state === 'ended'));
    expect(keys).toEqual(expectedKeys);
  }

  await step('join');
  for (const [name, pick, isHolder] of steps) {
    await step(name, isHolder && typeof model.holder === 'number' ? model.holder : pick % leases.length);
  }
  // Nobody starves, though every holder now renews for ever and never releases.
  const waiters = new Set(model.queue);
  const mostTicks = (PERSON_GRANT_MS + (waiters.size + 1) * LIMITS.maxHoldMs) / TICK_MS;
  for (let ticks = 0; ticks < mostTicks && waiters.size > 0; ticks++) {
    if (typeof model.holder === 'number') await step('renew', model.holder);
    const fence = model.fence;
    const queue = [...model.queue];
    await step('tick');
    for (const id of queue.slice(0, model.fence - fence)) waiters.delete(id);
  }
  expect([...waiters]).toEqual([]);
  control.close(new AgentComputerError('session_ended', 'Closed.'));
}

describe('the lease', () => {
  it('follows its model: one holder, no input under an old fence, and nobody starves', async () => {
    const names = 'join join release renew renew type type write look takeOver handBack handBack tick tick tick tick';
    const step = fc.tuple(fc.constantFrom(...names.split(' ')), fc.nat(20), fc.boolean());
    await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), play), { seed: 10, numRuns: 250 });
  });

  it('does not take a long action for silence', async () => {
    const { control, keys, tick, surface } = gated();
    surface.afterKey = () => tick(4);
    const lease = control.lease(agent(1), LIMITS);
    await lease.act(typing('ab'));
    expect([keys, lease.place().state]).toEqual([['1:a', '1:b'], 'held']);
    await tick(3);
    expect(lease.place().state).toBe('ended');
  });

  it.each([
    ['lets an action finish', 'abcdefg', 7],
    ['cuts off one that goes on for another TTL', 'abcdefghijkl', 8],
  ])('%s when a holder has had its time', async (_title, text, typed) => {
    const { control, keys, tick, surface } = gated();
    surface.afterKey = tick;
    const [first, second] = [1, 2].map((id) => control.lease(agent(id), LIMITS));
    await first.act(typing(text)).catch(refused);
    await second.granted();
    expect([keys.length, first.place()]).toEqual([typed, { state: 'waiting', position: 1 }]);
  });
});
