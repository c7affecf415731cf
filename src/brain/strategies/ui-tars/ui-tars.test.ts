import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { claim, noChromium, openSite, runtimeFor } from '../../../../test/support/pages.ts';
import { scriptedBrain } from '../../../../test/support/scripted-brain.ts';
import { coordinateSpaceOf, parseTarsAction } from './actions.ts';
import { MAX_REPLY_CHARS, parseReply } from './reply.ts';

const SCREEN = { width: 1280, height: 720 };
const escaped = (text) => text.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n');
const awkward = fc.array(
  fc.oneof(fc.constantFrom("'", '"', ',', ')', '\\', '\n', 'Action:', "endpoint='5'"), fc.string({ unit: 'grapheme' })),
);
const actionIn = (text, version = '1.5') =>
  parseTarsAction(parseReply(`Action: ${text}`).calls[0], '', version, SCREEN);

describe("UI-TARS's replies", () => {
  it('keep any typed text exactly', () => {
    const property = fc.property(awkward, (pieces) => {
      const content = pieces.join('');
      const reply = parseReply(`Thought: I type.\nAction: type(content='${escaped(content)}')\n\nwait()`);
      expect(reply).toEqual({
        thought: 'I type.',
        calls: [
          { name: 'type', args: { content } },
          { name: 'wait', args: {} },
        ],
      });
    });
    fc.assert(property, { seed: 9, numRuns: 500 });
  });

  it('keep text whose quotes the model did not escape', () => {
    const text = `print('a', end='b') it's "x", endpoint=5 C:\\dir`;
    expect(actionIn(`type(content='${text}')`)).toEqual({ type: 'type', text });
  });

  it('give calls or a problem, and then an action or a refusal, whatever the text', () => {
    const token = fc.constantFrom(
      'Action:',
      'click(',
      'scroll(',
      'drag(',
      "point='",
      'content="',
      "direction='",
      'constructor',
      "'",
      '"',
      ')',
      ',',
      '\n',
      '12 ',
      '-1',
      '\\',
    );
    const property = fc.property(fc.array(fc.oneof(token, fc.string()), { maxLength: 20 }), (pieces) => {
      const reply = parseReply(`Action: ${pieces.join('')}`);
      expect('calls' in reply !== 'problem' in reply).toBe(true);
      for (const call of reply.calls ?? []) {
        try {
          expect(parseTarsAction(call, '', '1.0', SCREEN).type).toBeTypeOf('string');
        } catch (error) {
          expect(error.code).toBe('invalid_request');
        }
      }
    });
    fc.assert(property, { seed: 9, numRuns: 2000 });
    expect(parseReply(`Action: type(content='${"' ".repeat(40_000)}`).problem).toMatch(/form/);
    expect(parseReply('x'.repeat(MAX_REPLY_CHARS + 1)).problem).toMatch(/too long/);
  });

  it('point at the same pixel in both conventions and every spelling', () => {
    const spellings = [
      (x, y) => `start_box='<|box_start|>(${x},${y})<|box_end|>'`,
      (x, y) => `point='<point>${x} ${y}</point>'`,
      (x, y) => `start_box='[${x}, ${y}, ${x}, ${y}]'`,
    ];
    const pixel = [fc.nat(1279), fc.nat(719), fc.constantFrom('1.0', '1.5'), fc.constantFrom(...spellings)];
    const property = fc.property(...pixel, (x, y, version, spell) => {
      const [width, height] = version === '1.0' ? [1000, 1000] : [1288, 728];
      const action = actionIn(
        `click(${spell(Math.round((x * width) / 1280), Math.round((y * height) / 720))})`,
        version,
      );
      expect(Math.max(Math.abs(action.x - x), Math.abs(action.y - y))).toBeLessThanOrEqual(1);
    });
    fc.assert(property, { seed: 9 });
    expect(coordinateSpaceOf('1.5', { width: 1920, height: 1080 })).toEqual({ width: 1932, height: 1092 });
    expect(coordinateSpaceOf('1.5', { width: 350, height: 378 })).toEqual({ width: 336, height: 392 });
    expect(() => actionIn("click(start_box='(1200,5)')", '1.0')).toThrow(/off the screen/);
  });

  it('name keys, drags and scrolls', () => {
    expect(actionIn("hotkey(key='Ctrl shift page down')")).toEqual({ type: 'press', keys: 'ctrl+shift+pagedown' });
    expect(actionIn("scroll(direction='up')")).toEqual({ type: 'scroll', dx: 0, dy: -504 });
    expect(actionIn("drag(start_box='(0,0)', end_box='(500,500)')", '1.0').to).toEqual({ x: 640, y: 360 });
  });
});

describe.skipIf(noChromium)('the UI-TARS lane, with a scripted model', () => {
  const saying = (...actions) => actions.map((action) => ({ text: `Thought: Next.\nAction: ${action}` }));

  it.each([
    ['1.0', "start_box='(860,860)'"],
    ['1.5', "point='<point>1108 626</point>'"],
  ])('version %s fills in a form in a real browser from pictures alone', async (uiTars, point) => {
    const site = await openSite();
    const page = await claim(await runtimeFor([site]));
    const url = site.add(`<form onsubmit="alert('Sent'); document.body.append('Got ' + q.value); return false">
      <input id="q" style="position: fixed; left: 1090px; top: 610px; width: 20px; height: 20px"></form>`);
    const script = saying(
      `navigate(content='${url}')`,
      'fly()',
      `click(${point})`,
      "type(content='it\\'s, 茶\\n')",
      "finished(content='Sent it.')",
    );
    const { run, requests } = await scriptedBrain(script, {
      provider: 'openai-compatible',
      driver: page.driver,
      uiTars,
    });
    expect(await run()).toMatchObject({ status: 'succeeded', summary: 'Sent it.', steps: 5 });
    expect(await page.text()).toContain("Got it's, 茶");
    expect(requests[2].news).toContain('There is no action "fly"');
    expect(requests[4].body.tools).toBeUndefined();
    expect(requests[4].text.match(/data:image/g)).toHaveLength(5);

    const stuck = await scriptedBrain(saying("click(point='5 5')"), {
      provider: 'openai-compatible',
      driver: page.driver,
      uiTars,
    });
    expect(await stuck.run()).toMatchObject({ status: 'failed', summary: expect.stringContaining('loop') });
  });
});
