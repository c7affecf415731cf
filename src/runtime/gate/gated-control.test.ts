import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  AGENT,
  CALLER,
  claim,
  noChromium,
  openSite,
  PERSON,
  refusal,
  runtimeFor,
  valueIn,
} from '../../../test/support/pages.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { SecretVault } from '../../guard/secret-vault.ts';
import { PERSON_GRANT_MS } from './gate.ts';
import { GatedControl } from './gated-control.ts';

const turnOfLoop = () => new Promise(setImmediate);
const typing = (text) => ({ type: 'type', text });
const ASK = { type: 'ask_human', reason: 'Solve the puzzle' };

/** The gate in front of a surface that only records each key, and a clock that moves when told. */
function gated() {
  const [keys, events, sleepers] = [[], [], new Set()];
  let now = 0;
  const clock = { now: () => now, sleep: (ms) => new Promise((wake) => sleepers.add({ at: now + ms, wake })) };
  const surface = {
    async perform({ text }, step) {
      for (const key of text) {
        await step.mayInput();
        keys.push({ key, actor: step.actor, step });
        await turnOfLoop();
      }
    },
    observe: () => turnOfLoop().then(() => ({ text: keys.map(({ key }) => key).join('') })),
    screenshot: async () => ({}),
    handOver: turnOfLoop,
  };
  const files = { put: async (name) => ({ name }) };
  const control = new GatedControl({
    surface,
    files,
    clock,
    vault: new SecretVault(),
    emit: (event) => events.push(event),
  });
  const advance = async (ms) => {
    now += ms;
    for (const sleeper of [...sleepers]) if (sleeper.at <= now && sleepers.delete(sleeper)) sleeper.wake();
    await turnOfLoop();
  };
  return { control, keys, events, advance, surface };
}

describe('the gate', () => {
  it('keeps its promises under any order of events', async () => {
    const names = [
      'caller',
      'caller',
      'agent',
      'agent',
      'turn',
      'release',
      'takeOver',
      'person',
      'stale',
      'handBack',
      'look',
      'pause',
      'expire',
      'tick',
    ];
    const run = async (steps) => {
      const { control, keys, advance } = gated();
      const [work, turns, fences, violations] = [[], [], [], []];
      const started = (promise) =>
        work.push(promise.catch((error) => error instanceof AgentComputerError || violations.push(error)));
      let pause;
      const isPersonal = () => fences.length > 0 && control.state().holder?.kind === 'person';
      keys.push = (entry) => {
        if (entry.actor !== control.state().holder) violations.push('input without the gate');
        if (pause?.isSettled) violations.push('input while paused');
        return Array.prototype.push.call(keys, entry);
      };
      const moves = {
        caller: (n) => started(control.caller({ kind: 'caller', id: `c${n % 2}` }).act(typing('ccc'))),
        agent: () => turns[0] && started(turns[0].act(typing('aaa'))),
        turn: (n) => started(control.takeTurn({ kind: 'agent', id: `a${n}` }).then((turn) => turns.push(turn))),
        release: () => turns.shift()?.release(),
        takeOver: () => started(control.takeOver(PERSON).then((fence) => fences.push(fence))),
        person: () => started(control.person(PERSON, fences.at(-1)).act(typing('ppp'))),
        stale: () => started(control.person(PERSON, fences.at(-2) ?? -1).act(typing('sss'))),
        handBack: () => started(control.handBack(PERSON, fences.at(-1))),
        look: (n) =>
          started(
            ((n % 2 && turns[0]) || control.caller(CALLER))
              .observe()
              .then(() => isPersonal() && violations.push('seen')),
          ),
        async pause() {
          const earlier = pause;
          pause = earlier ? undefined : { resume: control.pause() };
          earlier?.resume();
          await turnOfLoop();
          if (pause) pause.isSettled = true;
        },
        expire: () => advance(PERSON_GRANT_MS),
        tick: turnOfLoop,
      };
      for (const [index, [name, ticks]] of steps.entries()) {
        await moves[name](index);
        for (let tick = 0; tick < ticks; tick++) await turnOfLoop();
      }
      control.close(new AgentComputerError('session_ended', 'Closed.'));
      await Promise.all(work);
      const runs = keys.filter(({ step }, index) => step !== keys[index - 1]?.step);
      expect(violations).toEqual([]);
      expect(new Set(runs.map(({ step }) => step)).size).toBe(runs.length);
      expect(keys.some(({ key }) => key === 's')).toBe(false);
      expect(fences).toEqual([...new Set(fences)].sort((a, b) => a - b));
    };
    const steps = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(3)), { maxLength: 40, size: 'max' });
    await fc.assert(fc.asyncProperty(steps, run), { seed: 7, numRuns: 300 });
  });

  it('cuts an agent short, hides the page from it, and has it observe afresh', async () => {
    const { control, keys } = gated();
    const turn = await control.takeTurn(AGENT);
    await expect(control.caller(CALLER).act(typing('c'))).rejects.toMatchObject(refusal('control_held', /agent/));
    const cut = expect(turn.act(typing('a'.repeat(1000)))).rejects.toMatchObject(refusal('control_held'));
    await turnOfLoop();
    const fence = await control.takeOver(PERSON);
    await cut;
    expect(control.state()).toEqual({ holder: PERSON, waiting: [AGENT] });
    const caller = control.caller(CALLER);
    for (const refused of [
      caller.observe(),
      caller.screenshot(),
      caller.writeFile('a', Buffer.of()),
      turn.act(typing('a')),
    ]) {
      await expect(refused).rejects.toMatchObject(refusal('control_held', /person/));
    }
    await control.handBack(PERSON, fence);
    await expect(turn.act(typing('a'))).rejects.toMatchObject(refusal('control_held', /Observe it again/));
    await turn.observe();
    await turn.act(typing('z'));
    expect(keys.length).toBeLessThan(10);
  });

  it('says so when an action was delivered just before a takeover', async () => {
    const { control, events, surface } = gated();
    surface.perform = async (_action, step) => {
      step.isDelivered = true;
      control.takeOver(PERSON);
      await step.mayInput();
    };
    await expect(control.caller(CALLER).act(typing('x'))).rejects.toMatchObject(
      refusal('control_held', /was delivered/),
    );
    expect(events.at(-1)).toMatchObject({ kind: 'action', ok: true });
  });

  it('expires a silent person, and never acquires by renewing', async () => {
    const { control, advance, events } = gated();
    const fence = await control.takeOver(PERSON);
    const other = { kind: 'person', id: 'other' };
    await expect(control.takeOver(other)).rejects.toMatchObject(refusal('control_held'));
    await expect(control.handBack(other, fence)).rejects.toMatchObject(refusal('stale_fence'));
    await advance(PERSON_GRANT_MS - 1);
    expect(control.renew(PERSON, fence)).toBe(true);
    await advance(PERSON_GRANT_MS - 1);
    expect(control.state().holder).toEqual(PERSON);
    await advance(1);
    expect([control.renew(PERSON, fence), control.state().holder]).toEqual([false, null]);
    await expect(control.person(PERSON, fence).act(typing('p'))).rejects.toMatchObject(refusal('stale_fence'));
    expect(events.map(({ holder }) => holder)).toEqual([PERSON, null]);
  });

  it.each(['agent', 'caller'])(
    'returns from ask_human to an %s with what the person left, however long they took',
    async (kind) => {
      const { control, advance } = gated();
      const driver = kind === 'agent' ? await control.takeTurn(AGENT) : control.caller(CALLER);
      const asking = driver.act(ASK);
      await expect.poll(() => control.needsHuman()).toEqual({ reason: ASK.reason });
      await control.takeOver(PERSON);
      await advance(PERSON_GRANT_MS);
      expect(control.needsHuman()).not.toBeNull();
      const fence = await control.takeOver(PERSON);
      await control.person(PERSON, fence).act(typing('done'));
      await control.handBack(PERSON, fence);
      expect([(await asking).observation.text, control.needsHuman()]).toEqual(['done', null]);
      await driver.act(typing('!'));
    },
  );

  it('gives up on a person who does not come', async () => {
    const { control, events } = gated();
    await expect(control.caller(CALLER).act({ ...ASK, timeoutS: 1 })).rejects.toMatchObject(refusal('human_timeout'));
    expect(events.map(({ needsHuman, ok }) => needsHuman ?? ok ?? null)).toEqual([{ reason: ASK.reason }, null, false]);
  });
});

describe.skipIf(noChromium)('the gate, in front of a browser', () => {
  it('lets nothing interleave, and nothing land or stay held after a takeover', async () => {
    const site = await openSite();
    const session = await claim(await runtimeFor([site]));
    const reached = site.add('');
    await session.go(
      site.add(`<body onmousedown="document.title = 'down'" onmouseup="document.title = 'up'">
      <textarea aria-label="Pad" oninput="value.endsWith('z') && fetch('${reached}')"></textarea>`),
    );
    await session.click('textbox', 'Pad');
    await Promise.all([...'ab'].map((id) => session.control.caller({ kind: 'caller', id }).act(typing(id.repeat(40)))));
    expect(valueIn(await session.driver.observe(), 'Pad')).toBe('a'.repeat(40) + 'b'.repeat(40));

    // The pause keeps the agent in mid-word on a machine of any speed.
    const turn = await session.control.takeTurn(AGENT);
    const resume = Promise.resolve(site.server).then(
      (server) => new Promise((resolve) => server.once('request', () => resolve(session.control.pause()))),
    );
    const cut = expect(turn.act(typing('z'.repeat(200)))).rejects.toMatchObject(refusal('control_held'));
    await resume;
    const fence = await session.control.takeOver(PERSON);
    (await resume)();
    const person = session.control.person(PERSON, fence);
    const atTakeover = valueIn(await person.observe(), 'Pad');
    await cut;
    expect(valueIn((await person.act(typing('P'))).observation, 'Pad')).toBe(`${atTakeover}P`);
    expect(atTakeover.length).toBeLessThan(280);

    const dragging = person.act({ type: 'drag', from: { x: 20, y: 20 }, to: { x: 100, y: 30 } }).catch(() => {});
    await person.observe();
    await session.control.handBack(PERSON, fence);
    await dragging;
    expect((await turn.observe()).title).toBe('up');
  });
});
