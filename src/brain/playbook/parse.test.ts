import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { exportPlaybook, formatPlaybook } from './export/export.ts';
import { textAfter } from './page-reading.ts';
import { preparePlaybook } from './prepare.ts';

const stepsOf = (source, params?) => preparePlaybook({ source, params }).steps.map(({ step }) => step);
const errorOf = (source, params?) => {
  try {
    stepsOf(source, params);
  } catch (error) {
    return error;
  }
};

describe('reading', () => {
  it('keeps what is to be typed exactly as it was written', () => {
    const texts = ['01234', '1.10', 'no', '1e3', '0x1F', '2024-01-02', '+4917', 'true'];
    expect(stepsOf(texts.map((text) => `- {type: type, text: ${text}}`).join('\n'))).toEqual(
      texts.map((text) => ({ type: 'type', text })),
    );
  });

  it('reads files as people save them', () => {
    const source =
      '\uFEFF---\r\nSteps:\r\n  - Type: Select \r\n    target: {Role: ComboBox, name: Size}\r\n    values: 42\r\n---\r\n';
    expect(stepsOf(source)).toEqual([{ type: 'select', target: { role: 'combobox', name: 'Size' }, values: ['42'] }]);
    expect(stepsOf('[\n\t{\n\t\t"type": "wait",\n\t\t"ms": 5,\n\t},\n]')).toEqual([{ type: 'wait', ms: 5 }]);
  });

  it('follows anchors', () => {
    const [first, second] = stepsOf('- &next {type: click, target: {role: link, name: Next}}\n- *next');
    expect(second).toEqual(first);
  });

  it.each([
    ['- type: back\n- type: clik', 2, '"clik" is not a type'],
    ['```yaml\n- type: back\n- type: clik\n```\n', 3, 'one of navigate'],
    ['- {type: type, text: Hello, world}', 1, 'has a comma in quotes'],
    ['- type: type\n  text: Room #4', 2, 'for a comment'],
    ['name:\u00a0A\nsteps: []', 1, 'no-break space'],
    ['// Mine\n{"steps": []}', 1, 'starts with #'],
    ['- type: back\n- back', 2, 'needs a type'],
    ['steps:\n  - type: back\n\n  - type: navigate\n    ulr: /', 5, 'ulr is not a known field'],
    ['- type: back\n- type: navigate', 2, 'url is missing'],
    ['- type: back\n  type: reload', 2, 'given twice'],
    ['- type: back\n  Type: reload', 2, 'given twice'],
    ['- type: click\n  target:\n    role: link\n    name: A\n    nth: first', 5, 'target.nth'],
    ['- type: back\n- type: click', 2, 'point with'],
    ['- type: back\n- type: expect', 2, 'give text'],
    ['- type: extract\n  name: a\n  pattern: "("', 3, 'pattern'],
    ['- {type: extract, name: a, after: A}\n- {type: extract, name: a, after: B}', 2, 'already extracts'],
    ['- type: type\n  text: {{a}} b', 2, 'in quotes'],
    ['- type: type\n  text: #1 fan', 2, 'text is missing'],
    ['- type: type\n  text: &co', 2, 'text is missing'],
    ['[\n{"type": "back"}\n{"type": "back"}\n]', 3, 'Missing ,'],
    ['- type: back\n---\n- type: back', 2, 'one playbook'],
    ['name: A\nsteps: []', 2, 'at least one'],
    ['params:\n  first name: A\nsteps: [{type: back}]', 2, 'params'],
    ['', 1, 'list of steps'],
    ['Buy a lamp', 1, 'list of steps'],
  ])('names the line of the fault in %j', (source, line, words) => {
    const error = errorOf(source);
    expect(error).toMatchObject({ code: 'invalid_playbook', detail: { line } });
    expect(error.message).toContain(`line ${line}`);
    expect(error.message).toContain(words);
  });

  it('names the step when there are no lines', () => {
    expect(errorOf([{ type: 'back' }, { type: 'wait' }]).message).toBe('Playbook step 2: ms: give text or ms.');
  });

  const aliases = (name, of) => `${name}: &${name} [${Array(30).fill(`*${of}`)}]`;
  it.each([
    ['aliases that multiply', ['a: &a [x]', ...['ba', 'cb', 'dc', 'ed'].map(([n, o]) => aliases(n, o))].join('\n')],
    ['an alias inside itself', '&a [*a]'],
    ['deep text', '['.repeat(100_000)],
    ['deep indentation', '- '.repeat(100_000)],
    ['deep data', JSON.parse(`${'['.repeat(5000)}${']'.repeat(5000)}`)],
    ['too many steps', Array(2001).fill({ type: 'back' })],
    ['too much text', `#${'x'.repeat(256_000)}`],
    ['UTF-16', Buffer.from('- type: back', 'utf16le').toString()],
  ])('refuses %s', (_, source) => {
    expect(errorOf(source).code).toBe('invalid_playbook');
  });
});

describe('parameters', () => {
  const source =
    'params: {who: Ada, zip: null}\nsteps:\n- {type: type, text: "{{who}} {{ zip }} {{PIN}}"}\n- type: type\n  text: {{who}}';

  it('fills in defaults and given values, once, and leaves secrets', () => {
    expect(stepsOf(source, { zip: '{{who}} $&' }).map(({ text }) => text)).toEqual(['Ada {{who}} $& {{PIN}}', 'Ada']);
    expect(stepsOf(source, { zip: 1, PIN: 2 })[0].text).toBe('Ada 1 2');
  });

  it('refuses one that is missing or unknown', () => {
    expect(errorOf(source)).toMatchObject({ code: 'invalid_request', detail: { field: 'params.zip' } });
    expect(errorOf(source, { zip: 1, woh: 2 }).message).toContain('It has: who, zip, PIN');
  });

  it('keeps a value as text in a query and in a pattern', () => {
    const steps = [
      { type: 'navigate', url: '{{site}}/find?q={{q}}' },
      { type: 'extract', name: 'a', pattern: '{{q}}: (.*)' },
    ];
    const [navigate, extract] = stepsOf(steps, { site: 'http://a.test', q: 'C++ & Co' });
    expect(navigate.url).toBe('http://a.test/find?q=C%2B%2B%20%26%20Co');
    expect(extract.pattern).toBe('C\\+\\+ & Co: (.*)');
  });
});

it('reads the rest of the line after a label', () => {
  const text = 'Subtotal: $1\nTotal:\u00a0 $2 \n合计总价：3元\nDue:\n$4';
  expect(['Total:', 'total:', '总价：', 'Due:'].map((label) => textAfter(text, label))).toEqual([
    '$2',
    '$2',
    '3元',
    undefined,
  ]);
});

const logOf = (...actions) =>
  actions.map((action, seq) => ({
    seq,
    ts: 0,
    kind: 'action',
    actor: { kind: action ? 'agent' : 'person', id: 'x' },
    summary: 'a step',
    ok: true,
    action,
  }));

describe('exporting', () => {
  const type = (name, text) => ({ type: 'type', target: { role: 'textbox', name }, text });

  it('makes parameters of typed values, and leaves secrets and failures alone', () => {
    const events = logOf(type('Prénom *', 'Ada'), type('Prénom', 'Bo'), type('Code', '{{code}}'), type('Code', '7'));
    const failed = { ...events[0], ok: false };
    expect(exportPlaybook([failed, ...events], { startUrl: 'http://a.test/', task: 'Sign up' })).toEqual({
      description: 'Sign up',
      recorded: true,
      params: { prenom: 'Ada', prenom_2: 'Bo', code_2: '7' },
      steps: [
        { type: 'navigate', url: 'http://a.test/' },
        type('Prénom *', '{{prenom}}'),
        type('Prénom', '{{prenom_2}}'),
        type('Code', '{{code}}'),
        type('Code', '{{code_2}}'),
      ],
    });
  });

  it('asks once for a person where one gave input', () => {
    const ask = { type: 'ask_human', reason: 'Sign in' };
    const { steps } = exportPlaybook(logOf(undefined, undefined, ask, { type: 'back' }, undefined));
    expect(steps).toEqual([ask, { type: 'back' }, { type: 'ask_human', reason: expect.stringContaining('took over') }]);
  });

  it('refuses a log that it could not replay', () => {
    const overCdp = { ...logOf(undefined)[0], actor: { kind: 'caller', id: 'x' } };
    expect(() => exportPlaybook([overCdp])).toThrow(/CDP/);
    expect(() => exportPlaybook([])).toThrow('no action');
    expect(() => exportPlaybook(logOf({ type: 'click', ref: 'e1' }))).toThrow('no target');
    const byPosition = { type: 'click', target: { role: 'button', name: 'Approve', nth: 1 } };
    expect(() => exportPlaybook(logOf(byPosition))).toThrow('by position alone');
  });
});

describe('properties', () => {
  const settings = { seed: 20_251, numRuns: 300 };
  const awkward = fc.constantFrom(
    'null',
    'NuLL',
    '~',
    '',
    ' a ',
    '007',
    '- a',
    'a: b',
    '#a',
    '*a',
    '!a',
    'a\r\nb',
    '\n',
    '"',
  );
  const text = fc.oneof(awkward, fc.string({ unit: 'binary' }), fc.string()).filter((value) => !value.includes('{{'));
  const target = fc.record(
    { role: fc.constant('textbox'), name: text, within: fc.constant('Billing') },
    { requiredKeys: ['role', 'name'] },
  );
  const action = fc.oneof(
    fc.record({ type: fc.constant('type'), target, text }),
    fc.record({ type: fc.constant('select'), target, values: fc.array(text, { maxLength: 3 }) }),
    fc.record({ type: fc.constant('dialog'), accept: fc.boolean(), text }),
    fc.record({ type: fc.constant('click'), x: fc.double({ min: 0.001, max: 2000, noNaN: true }), y: fc.nat(2000) }),
    fc.record({ type: fc.constant('scroll'), dy: fc.integer({ min: -9999, max: 9999 }) }),
  );
  const actions = fc.array(action, { minLength: 1, maxLength: 6 });

  it('an export, as YAML, JSON or data, replays the actions that were recorded', () => {
    const replays = (recorded) => {
      const playbook = exportPlaybook(logOf(...recorded));
      for (const source of [formatPlaybook(playbook), JSON.stringify(playbook, null, '\t'), playbook]) {
        expect(stepsOf(source)).toEqual(recorded);
      }
    };
    fc.assert(fc.property(actions, replays), settings);
  });

  it('damaged text is read, or refused with a line that it has', () => {
    const damage = fc.constantFrom(
      '',
      ':',
      '- ',
      '\n',
      '\t',
      '[',
      '{',
      '"',
      '*x',
      '&x ',
      '? ',
      '!!',
      '|',
      '%',
      '---\n',
    );
    const survives = (recorded, position, cut, inserted) => {
      const whole = formatPlaybook({ steps: recorded });
      const at = position % whole.length;
      const source = whole.slice(0, at) + inserted + whole.slice(at + cut);
      const error = errorOf(source);
      if (!error) return;
      expect(error.code).toBe('invalid_playbook');
      expect(error.detail.line).toBeLessThanOrEqual(source.split('\n').length);
    };
    fc.assert(fc.property(actions, fc.nat(), fc.nat(8), damage, survives), { ...settings, numRuns: 1000 });
  });

  it('any JSON is read, or refused as a playbook', () => {
    const survives = (value) => {
      expect(errorOf({ steps: [value] })?.code ?? 'invalid_playbook').toBe('invalid_playbook');
    };
    fc.assert(fc.property(fc.jsonValue(), survives), settings);
  });
});
