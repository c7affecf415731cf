import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entryOf } from './command-log.ts';
import { findRefusal, needsGate, parseCommand } from './command-rules.ts';

const SEEDED = { seed: 5, numRuns: 300 };

test.each([
  ['Target.exposeDevToolsProtocol', {}],
  ['Target.sendMessageToTarget', {}],
  ['Target.attachToTarget', { flatten: false }],
  ['Target.createTarget', { url: 'about:blank', hidden: true }],
  ['Target.createBrowserContext', { proxyBypassList: '*' }],
  ['Browser.grantPermissions', { permissions: ['videoCapture'] }],
  ['Debugger.pause', {}],
  ['Extensions.loadUnpacked', {}],
  ['Network.loadNetworkResource', {}],
  ['Fetch.continueRequest', { url: 'file:///a' }],
  ['Page.navigate', { url: 'FILE:///a' }],
  ['Page.navigate', { url: 'about:version' }],
  ['Page.navigate', { url: ['https://shop.example'] }],
  ['Input.dispatchDragEvent', { data: { items: [{ mimeType: 'text/uri-list', data: 'file:///a' }] } }],
  ['Unknown.method', {}],
])('%s %j is refused', (method, params) => {
  expect(findRefusal({ method, params }, true)).toMatch(/\.$/);
});

test("a page's domains are refused on the browser's own session, where they would reach every context", () => {
  expect(findRefusal({ method: 'Fetch.enable', params: {} }, true)).toBeUndefined();
  expect(findRefusal({ method: 'Fetch.enable', params: {} }, false)).toMatch(/not available/);
});

test('input, scripts, navigation and unknown commands wait at the gate, and replies do not', () => {
  const gated = ['Input.insertText', 'Runtime.evaluate', 'Page.navigate', 'Target.createTarget', 'DOM.somethingNew'];
  expect(gated.filter(needsGate)).toEqual(gated);
  expect(['Fetch.continueRequest', 'Runtime.runIfWaitingForDebugger'].filter(needsGate)).toEqual([]);
});

test('whatever parses as a command can be judged and logged', () => {
  const method = fc.constantFrom('Page.navigate', 'Input.dispatchDragEvent', 'Browser.grantPermissions', 'x');
  const name = fc.constantFrom('url', 'data', 'permissions', 'type', 'x');
  const params = fc.oneof(fc.jsonValue(), fc.dictionary(name, fc.jsonValue()));
  const message = fc
    .record({ id: fc.oneof(fc.nat(), fc.jsonValue()), method, params })
    .map((each) => JSON.stringify(each));
  const odd = '{"id":1,"method":"Page.navigate","params":{"url":{"toString":1}}}';
  fc.assert(
    fc.property(fc.oneof(message, fc.string(), fc.constant(odd)), (text) => {
      const command = parseCommand(text);
      if (!command) return;
      expect(Number.isSafeInteger(command.id)).toBe(true);
      expect((findRefusal(command, true) ?? '').length).toBeLessThan(250);
      expect((entryOf(command, (each) => each)?.summary ?? '').length).toBeLessThan(250);
    }),
    SEEDED,
  );
});
