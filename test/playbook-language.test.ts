import { describe, expect, it } from 'vitest';
import { AgentComputerError } from '../src/base/errors.ts';
import { createBrain } from '../src/brain/index.ts';
import { SecretVault } from '../src/guard/secret-vault.ts';
import { call, finish } from './support/model-server.ts';
import { instantClock, paperDriver } from './support/paper-driver.ts';
import { scriptedBrain } from './support/scripted-brain.ts';

const play = (playbook, driver, options = {}) =>
  createBrain({ playbook, clock: instantClock(), ...options }).run({ driver });
const typed = ({ acted }) => acted.map(({ text }) => text);
const faultOf = (playbook, options = {}) => {
  try {
    createBrain({ playbook, ...options });
  } catch (error) {
    return error;
  }
};

describe('blocks', () => {
  it.each([
    ['text: shop', ['yes']],
    ['text: garage', ['no']],
    ['text: garage, absent: true', ['yes']],
    ['like: "a s*p"', ['yes']],
    ['value: "{{mode}}", equals: FAST', ['yes']],
    ['value: "{{mode}}", equals: fas', ['no']],
    ['text: shop, url: /cart', ['no']],
  ])('takes the right side of an if on %s', async (condition, expected) => {
    const driver = paperDriver();
    const steps = `[{type: if, ${condition}, then: [{type: type, text: yes}], else: [{type: type, text: no}]}]`;
    await play(`{params: {mode: fast}, steps: ${steps}}`, driver);
    expect(typed(driver)).toEqual(expected);
  });

  it('nests loops over a list and over the lines of a parameter, and goes on after them', async () => {
    const driver = paperDriver();
    const playbook = `
- type: foreach
  in: [007, b]
  steps:
    - type: foreach
      in: {{sizes}}
      as: size
      steps:
        - {type: if, value: '{{size}}', equals: L, then: [{type: type, text: '{{item}}-{{size}}'}]}
- {type: type, text: end}`;
    expect((await play(playbook, driver, { params: { sizes: 'S\n\nL\n' } })).status).toBe('succeeded');
    expect(typed(driver)).toEqual(['007-L', 'b-L', 'end']);
  });

  it('repeats a while until its condition ends, collects what each round reads, and fails at its bound', async () => {
    const pager = () =>
      paperDriver({
        text: 'Sheet: 1\nNext',
        onAct(_, page) {
          page.text = page.text.includes('1') ? 'Sheet: 2\nNext' : 'Sheet: 3';
        },
      });
    const playbook = (max) =>
      `- {type: while, text: Next, max: ${max}, steps: [{type: extract, name: n, after: 'Sheet:'}, {type: reload}]}`;
    expect(await play(playbook(2), pager())).toMatchObject({ status: 'succeeded', output: { n: ['1', '2'] } });
    expect((await play(playbook(1), pager())).summary).toContain('still holds after 1 round');
  });

  it('names the line of a step that fails inside a block', async () => {
    const playbook =
      '- type: if\n  text: shop\n  then:\n    - {type: reload}\n    - {type: expect, text: shop, absent: true}';
    expect((await play(playbook, paperDriver())).failure).toMatchObject({
      step: 3,
      line: 5,
      reason: 'the page still shows "shop".',
    });
  });

  it('skips an optional step only if its target is not there', async () => {
    const playbook = [{ type: 'click', target: { role: 'button', name: 'Close' }, optional: true }];
    expect((await play(playbook, paperDriver())).status).toBe('succeeded');
    const covered = paperDriver({
      elements: [{ ref: 'e1', role: 'button', name: 'Close' }],
      onAct: () => Promise.reject(new AgentComputerError('action_failed', 'It is covered.')),
    });
    expect((await play(playbook, covered)).status).toBe('failed');
  });
});

describe('a value that was read', () => {
  it('is used in later steps, and names no secret or parameter, even through a call', async () => {
    const vault = new SecretVault();
    vault.add({ PIN: { value: '4711', domains: ['shop.test'] } });
    const driver = paperDriver({ text: 'Note: {{PIN}} {{mode}} a&b', secrets: ['PIN'] });
    const playbook = `
params: {mode: fast}
steps:
  - {type: extract, name: note, after: 'Note:'}
  - {type: type, text: '{{note}}'}
  - {type: call, playbook: inner, params: {words: '{{note}}', pin: '{{PIN}}'}}
  - {type: navigate, url: 'http://shop.test/?q={{note}}'}`;
    await play(playbook, driver, { saved: { inner: "- {type: type, text: '{{words}} {{pin}}'}" } });
    const [first, second, { url }] = driver.acted;
    expect([first, second].map(({ text }) => vault.reveal(text, 'shop.test'))).toEqual([
      '{{PIN}} {{mode}} a&b',
      '{{PIN}} {{mode}} a&b 4711',
    ]);
    expect(new URL(url).searchParams.get('q')).toBe('{{PIN}} {{mode}} a&b');
  });

  it('may be rows, whose cells a loop names in any letter case', async () => {
    const playbook = (column) => [
      { type: 'extract', name: 'lines', pattern: '^(?<sku>\\w+) x(?<count>\\d+)', all: true },
      { type: 'foreach', in: 'lines', as: 'line', steps: [{ type: 'type', text: `{{line.SKU}}:{{line.${column}}}` }] },
    ];
    const driver = paperDriver({ text: 'mug x2\nlamp x10' });
    expect((await play(playbook('count'), driver)).output.lines).toHaveLength(2);
    expect(typed(driver)).toEqual(['mug:2', 'lamp:10']);
    expect((await play(playbook('price'), driver)).failure).toMatchObject({
      kind: 'invalid',
      reason: '{{line}} has no column price. It has: sku, count.',
    });
  });

  it('is not made up when its step did not run', async () => {
    const playbook =
      "- {type: if, text: garage, then: [{type: extract, name: a, after: A}]}\n- {type: type, text: '{{a}}'}";
    expect((await play(playbook, paperDriver())).failure).toMatchObject({ kind: 'invalid', line: 2 });
  });
});

describe('a task', () => {
  it("hands one step to a model, and uses the model's answer as data", async () => {
    const playbook = "- {type: task, task: Find the cheapest lamp, name: lamp}\n- {type: type, text: '{{lamp}}'}";
    const { run, driver, requests } = await scriptedBrain([call('reload'), finish('Found.', 'Tern')], {
      task: undefined,
      playbook,
    });
    expect(await run()).toMatchObject({ status: 'succeeded', output: { lamp: 'Tern' } });
    expect(driver.acted).toEqual([{ type: 'reload' }, { type: 'type', text: 'Tern' }]);
    expect(requests[0].text).toContain('Find the cheapest lamp');
  });

  it('is refused with its line if there is no model', () => {
    expect(faultOf('- {type: reload}\n- {type: task, task: Look}')).toMatchObject({
      code: 'no_model',
      message: expect.stringContaining('line 2'),
    });
  });
});

describe('a fault', () => {
  const calling = (name) => `- {type: reload}\n- {type: call, playbook: ${name}}`;
  const chain = Object.fromEntries([1, 2, 3, 4, 5, 6].map((level) => [`deep${level}`, calling(`deep${level + 1}`)]));
  const wide = (name) => Array(200).fill(`- {type: call, playbook: ${name}}`).join('\n');
  const saved = {
    ...chain,
    a: calling('b'),
    b: calling('a'),
    bad: '- type: clik',
    asks: '{params: {who: null}, steps: [{type: back}]}',
  };
  Object.assign(saved, { wide: wide('wider'), wider: wide('leaf'), leaf: '- type: back' });

  it.each([
    [calling('a'), 2, 'circle: a > b > a'],
    [calling('deep1'), 2, 'at most 5 deep'],
    [calling('wide'), 2, 'more than 10000 steps'],
    [calling('constructor'), 2, 'no saved playbook named "constructor"'],
    [calling('bad'), 2, 'in "bad": line 1, step 1: "clik" is not a type'],
    [calling('asks'), 2, 'params.who: the playbook requires it'],
    ['- type: while\n  text: Next\n  steps: [{type: back}]', 1, 'max is missing'],
    ['- type: if\n  then: [{type: back}]', 1, 'give text'],
    ['- type: if\n  text: A\n  then:\n    - type: back\n    - type: navigate\n      ulr: /', 6, 'step 3: ulr is not'],
    ['- type: back\n- {type: foreach, in: rows, steps: [{type: back}]}', 2, 'no earlier step reads it'],
    ["- {type: type, text: '{{total}}'}\n- {type: extract, name: total, after: T}", 1, 'before the step that reads it'],
    ["- {type: read_rows, name: rows}\n- {type: type, text: '{{rows}}'}", 2, 'is a list'],
    ['- {type: expect, text: A, equals: B}', 1, 'needs a value or a target'],
    [`${'[{type: if, text: A, then: '.repeat(9)}[{type: back}]${'}]'.repeat(9)}`, 1, 'at most 8 deep'],
  ])('is refused at once, with its line: %j', (playbook, line, words) => {
    const { code, detail, message } = faultOf(playbook, { saved });
    expect([code, detail.line]).toEqual(['invalid_playbook', line]);
    expect(message).toContain(words);
  });
});
