import { describe, expect, it } from 'vitest';
import { AgentComputerError } from '../src/base/errors.ts';
import { createBrain } from '../src/brain/index.ts';
import { SecretVault } from '../src/guard/secret-vault.ts';
import { call, finish } from './support/model-server.ts';
import { instantClock, paperDriver } from './support/paper-driver.ts';
import { scriptedBrain } from './support/scripted-brain.ts';

const button = (name) => ({ role: 'button', name });
const click = (name) => ({ type: 'click', target: button(name) });
const play = (playbook, driver, options = {}) =>
  createBrain({ playbook, clock: instantClock(), ...options }).run({ driver });

/** A page with these buttons, which refuses a click on any other. */
function withButtons(names, shown = {}) {
  return paperDriver({
    elements: names.map((name) => ({ ref: name, ...button(name) })),
    onAct({ target }, page) {
      if (!target || page.elements.some(({ name }) => name === target.name)) return;
      throw new AgentComputerError('action_failed', `There is no button "${target.name}".`);
    },
    ...shown,
  });
}

describe('replay', () => {
  it('extracts by label, pattern and target, in the types of outputSchema', async () => {
    const driver = paperDriver({
      text: 'Items: 3\nOrder A-17 is placed',
      elements: [{ ref: 'e1', role: 'textbox', name: 'Code', value: '007' }],
    });
    const playbook = [
      {
        type: 'expect',
        text: 'is  PLACED',
        url: 'shop.test',
        title: 'Shop',
        target: { role: 'textbox', name: 'Code' },
      },
      { type: 'extract', name: 'items', after: 'Items:' },
      { type: 'extract', name: 'order', pattern: '^Order (\\S+)' },
      { type: 'extract', name: 'code', target: { role: 'textbox', name: 'Code' } },
    ];
    expect(await play(playbook, driver, { outputSchema: { properties: { items: { type: 'integer' } } } })).toEqual({
      status: 'succeeded',
      summary: "Ran the playbook's 4 steps.",
      output: { items: 3, order: 'A-17', code: '007' },
      artifacts: [],
      steps: 4,
    });
    const mismatch = await play(playbook, driver, { outputSchema: { required: ['total'] } });
    expect(mismatch).toMatchObject({ status: 'failed', summary: expect.stringContaining('total') });
  });

  it('stops at a failed step, names its line, and keeps what it had read', async () => {
    const driver = withButtons(['Pay'], { text: 'Total: $5' });
    const playbook = '- {type: extract, name: total, after: "Total:"}\n\n- {type: expect, text: Thanks}\n- type: back';
    expect(await play(playbook, driver)).toMatchObject({
      status: 'failed',
      summary: 'Step 2 of 3 (line 3), expect, failed: the page does not show "Thanks".',
      output: { total: '$5' },
      steps: 1,
    });
    expect(driver.acted).toEqual([]);
  });

  it('waits for a target that comes late', async () => {
    const driver = withButtons([]);
    const clock = instantClock();
    clock.sleep = async () => driver.page.elements.push({ ref: 'e1', ...button('Pay') });
    expect((await play([click('Pay')], driver, { clock })).status).toBe('succeeded');
  });

  it('types no placeholder that is neither a parameter nor a secret', async () => {
    const driver = paperDriver({ secrets: ['PIN'] });
    const playbook = ['{{PIN}}', '{{nmae}}'].map((text) => ({ type: 'type', text }));
    expect((await play(playbook, driver)).summary).toContain('{{nmae}} is neither');
    expect(driver.acted).toEqual([playbook[0]]);
  });

  it('outlives a pattern that never finishes, and the process goes on meanwhile', async () => {
    const driver = paperDriver({ text: `${'a'.repeat(60)}!` });
    let ticks = 0;
    const ticker = setInterval(() => ticks++, 1);
    const result = await play([{ type: 'extract', name: 'a', pattern: '^(a+)+$' }], driver);
    clearInterval(ticker);
    expect(result).toMatchObject({ status: 'failed', summary: expect.stringContaining('takes too long') });
    expect(ticks).toBeGreaterThan(5);
  });

  it.each([
    [false, 2, 'succeeded'],
    [true, 1, 'succeeded'],
    [undefined, 1, 'failed'],
  ])(
    'after a takeover, repeats a click only if it had not landed (landed: %s)',
    async (delivered, expected, status) => {
      let attempts = 0;
      const driver = withButtons(['Pay'], {
        onAct() {
          if (++attempts === 1) throw new AgentComputerError('control_held', 'Held.', { detail: { delivered } });
        },
      });
      expect((await play([click('Pay')], driver)).status).toBe(status);
      expect(attempts).toBe(expected);
    },
  );
});

describe('a failure', () => {
  const thanks = { type: 'expect', text: 'Thanks' };
  /** A page whose button sends a request that ends like this. */
  function answering(outcome) {
    const entries = [];
    const request = { kind: 'request', seq: 1, method: 'POST', url: 'http://shop.test/pay', type: 'fetch' };
    const driver = withButtons(['Pay'], { onAct: () => void entries.push({ ...request, ...outcome }) });
    return { ...driver, pageLog: async () => ({ entries }) };
  }

  it.each([
    [{ status: 422 }, 'refused', false],
    [{}, 'slow', true],
    [{ status: 504 }, 'slow', true],
    [{ status: 500 }, 'unconfirmed', true],
    [{ status: 200 }, 'unconfirmed', true],
  ])('after the answer %j is %s', async (outcome, kind, delivered) => {
    expect((await play([click('Pay'), thanks], answering(outcome))).failure).toMatchObject({
      kind,
      step: 2,
      delivered,
    });
  });

  it('says that nothing was delivered if the button is gone', async () => {
    const { failure } = await play('- {type: click, target: {name: Pay}}', withButtons([]));
    expect(failure).toMatchObject({
      kind: 'changed',
      step: 1,
      line: 1,
      reason: 'There is no button "Pay".',
      delivered: false,
    });
  });

  it('says that a confirmed submit came before it', async () => {
    const { failure } = await play([click('Pay'), thanks, click('Print')], withButtons(['Pay'], { text: 'Thanks' }));
    expect(failure).toMatchObject({ kind: 'changed', delivered: false, committed: true });
  });

  it('waits for its host before a submit, and does not submit if the host fails', async () => {
    const driver = withButtons(['Pay']);
    const beforeSubmit = () => Promise.reject(new Error('The disk is full.'));
    const { failure } = await createBrain({ playbook: [click('Pay')] }).run({ driver, beforeSubmit });
    expect(failure).toMatchObject({ kind: 'stopped', reason: 'The disk is full.', delivered: false });
    expect(driver.acted).toEqual([]);
  });
});

describe('data', () => {
  it.each([
    [{ a: '{{PIN}}', b: '' }, '{{PIN}}'],
    [{ a: '{{P', b: 'IN}}' }, '{{PIN}}'],
    [{ a: '{{b}}', b: '{{NONE}}' }, '{{b}}{{NONE}}'],
  ])('is typed as it is (%j)', async (data, typed) => {
    const vault = new SecretVault();
    vault.add({ PIN: { value: '4711', domains: ['shop.test'] } });
    const driver = paperDriver({ secrets: ['PIN'] });
    await play([{ type: 'type', text: '{{a}}{{b}} {{PIN}}' }], driver, { data });
    expect(vault.reveal(driver.acted[0].text, 'shop.test')).toBe(`${typed} 4711`);
  });
});

describe('with a model at hand', () => {
  const repair = (script, playbook, driver, options) =>
    scriptedBrain(script, { task: undefined, playbook, driver, ...options });

  it('calls none while the steps match', async () => {
    const { run, requests } = await repair(finish('No.'), [click('Pay')], withButtons(['Pay']));
    expect(await run()).not.toHaveProperty('usage');
    expect(requests).toEqual([]);
  });

  it('repairs a step within the token budget, and says so', async () => {
    const { run, driver, clock } = await repair(
      [call('click', { ref: 'Buy' }), finish('Clicked Buy.')],
      [click('Pay'), click('Close')],
      withButtons(['Buy', 'Close']),
      { tokenBudget: { tokensPerMinute: 100, minuteMs: 60_000 } },
    );
    expect(await run()).toMatchObject({
      status: 'succeeded',
      summary: "Ran the playbook's 2 steps. The model repaired step 1.",
      repairs: [{ step: 1, reason: 'There is no button "Pay".' }],
      usage: { inputTokens: 200 },
    });
    expect(driver.acted).toEqual([{ type: 'click', ref: 'Buy' }, click('Close')]);
    expect(clock.sleeps).toContain(60_000);
  });

  it('takes no repair on the word of a model that did nothing', async () => {
    const result = await (await repair(finish('Paid.'), [click('Pay')], withButtons([]))).run();
    expect(result).toMatchObject({ status: 'failed', summary: expect.stringContaining('took no action') });
    expect(result).not.toHaveProperty('repairs');
  });

  it('takes no repair that only waited', async () => {
    const { run } = await repair([call('wait', { ms: 1 }), finish('Paid.')], [click('Pay')], withButtons([]));
    expect((await run()).summary).toContain('took no action');
  });

  it.each([
    ['$5.10', { status: 'succeeded', output: { total: '$5.10' } }],
    ['$9', { status: 'failed', summary: expect.stringContaining('not on the page') }],
  ])('takes a repaired value only if the page shows it (%s)', async (value, expected) => {
    const playbook = [{ type: 'extract', name: 'total', after: 'Total:' }];
    const { run } = await repair(finish('Found.', value), playbook, paperDriver({ text: 'To pay $5.10' }));
    expect(await run()).toMatchObject(expected);
  });

  it('never repairs a click that landed, though its outcome could not be read', async () => {
    const driver = withButtons(['Pay'], {
      onAct() {
        throw new AgentComputerError('action_failed', 'Not seen.', { detail: { delivered: true } });
      },
    });
    const { run, requests } = await repair(finish('Paid again.'), [click('Pay')], driver);
    expect((await run()).status).toBe('succeeded');
    expect(requests).toEqual([]);
  });

  it('never repairs an expectation', async () => {
    const { run, requests } = await repair(finish('Fine.'), [{ type: 'expect', text: 'Thanks' }], paperDriver());
    expect((await run()).status).toBe('failed');
    expect(requests).toEqual([]);
  });

  it('gives up on a playbook that needs repair throughout', async () => {
    const script = ({ index }) => (index % 2 ? finish('Done.') : call('click', { ref: 'Buy' }));
    const result = await (await repair(script, Array(9).fill(click('Pay')), withButtons(['Buy']))).run();
    expect(result).toMatchObject({ status: 'failed', summary: expect.stringContaining('record the playbook again') });
    expect(result.repairs).toHaveLength(5);
  });

  it('hands over to the model at the next step when an instruction comes', async () => {
    const driver = withButtons(['Add', 'Pay'], { onAct: () => brain.instruct('Do not pay.') });
    const { brain, run, requests } = await repair(finish('Left unpaid.'), [click('Add'), click('Pay')], driver);
    expect((await run()).summary).toBe('Left unpaid.');
    expect(driver.acted).toEqual([click('Add')]);
    expect(requests[0].text).toMatch(/remaining steps.*"Pay".*Do not pay\./s);
  });

  it('drops a repair when an instruction comes during it', async () => {
    const tooLate = () => {
      brain.instruct('Do not pay.');
      return call('click', { ref: 'Buy' });
    };
    const { brain, run, driver } = await repair(
      [tooLate, finish('Left unpaid.')],
      [click('Pay')],
      withButtons(['Buy']),
    );
    expect((await run()).summary).toBe('Left unpaid.');
    expect(driver.acted).toEqual([]);
  });
});
