import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { CompactSign, exportJWK, generateKeyPair } from 'jose';
import { describe, expect, it } from 'vitest';
import { parsePlaybook } from '../src/brain/playbook/parse.ts';
import { preparePlaybook } from '../src/brain/playbook/prepare.ts';
import { parseTarsAction } from '../src/brain/strategies/ui-tars/actions.ts';
import { MAX_REPLY_CHARS, parseReply } from '../src/brain/strategies/ui-tars/reply.ts';
import { canonicalJson } from '../src/verify/canonical-json.ts';
import { auditPath, merkleRoot } from '../src/verify/merkle.ts';
import { verifyReceipt } from '../src/verify/receipt.ts';
import { VerificationError } from '../src/verify/verification-error.ts';
import { altered, damaged, outcomeOf, runs } from './support/fuzzing.ts';

/** A text with one token repeated to about this length. A parser that is not linear then runs into the timeout. */
function stretched(texts, tokens, length) {
  return fc.tuple(fc.constantFrom(...texts), fc.nat(), fc.constantFrom(...tokens)).map(([text, number, token]) => {
    const at = number % (text.length + 1);
    return text.slice(0, at) + token.repeat((length - text.length) / token.length) + text.slice(at);
  });
}

describe('a playbook', () => {
  const YAML = `name: Order
params: {item: Mug}
steps:
  - {type: navigate, url: "/shop?q={{item}}"}
  - &next
    type: click
    target: {role: link, name: Next, nth: 1}
  - *next
  - type: type
    text: |
      {{item}}
  - {type: extract, name: total, pattern: 'Total (\\d+)'}
`;
  const { playbook } = parsePlaybook(YAML);
  const texts = [YAML, JSON.stringify(playbook)];
  const tokens = [...' \n\t[]{}"\'#|>%,', '- ', ': ', '? ', '*next ', '&next ', '!!', '---\n', '{{', '```', 'a: '];

  async function isReadOrRefused(source) {
    const { value, error } = await outcomeOf(() => preparePlaybook({ source }).steps);
    if (!error) return void expect(value.length).toBeGreaterThan(0);
    // A parameter with no value is a fault of the request, and not of the playbook.
    expect(error).toMatchObject({ code: error.message.startsWith('params.') ? 'invalid_request' : 'invalid_playbook' });
  }

  it('is read or refused, as damaged text', () =>
    fc.assert(fc.asyncProperty(damaged(fc.constantFrom(...texts), tokens).map(String), isReadOrRefused), runs(300)));

  it.each(['[', '- ', 'a: '])('is refused when %j nests it without end', (token) => {
    for (const source of [token.repeat(20_000), `- {${token.repeat(20_000)}}`]) {
      expect(() => parsePlaybook(source)).toThrow(/^Playbook/);
    }
  });

  it('is read or refused, as altered data', () =>
    fc.assert(fc.asyncProperty(altered(playbook), isReadOrRefused), runs(300)));

  it('is read or refused, with a token repeated to the largest size', () =>
    fc.assert(fc.asyncProperty(stretched(texts, tokens, 256_000), isReadOrRefused), {
      ...runs(5),
      endOnFailure: true,
    }));
});

describe("UI-TARS's reply", () => {
  const texts = [
    "Thought: Go.\nAction: click(start_box='<|box_start|>(10,20)<|box_end|>')",
    "Thought: Fill.\nAction: type(content='it\\'s\\n')\n\nhotkey(key='ctrl a')",
    "Action: scroll(point='<point>5 5</point>', direction='down')",
  ];
  const tokens = [...' \n\t,()\'"\\=a1.-', "')", "')\n", 'Action:', 'wait()', "a='b',"];

  async function isReadOrRefused(text) {
    const { calls = [], problem } = parseReply(text);
    expect(calls.length > 0).toBe(problem === undefined);
    for (const call of calls) {
      const { error } = await outcomeOf(() => parseTarsAction(call, '', '1.5', { width: 1280, height: 720 }));
      if (error) expect(error).toMatchObject({ code: 'invalid_request' });
    }
  }

  it('is read or refused, as damaged text', () =>
    fc.assert(fc.asyncProperty(damaged(fc.constantFrom(...texts), tokens).map(String), isReadOrRefused), runs(500)));

  it('is read or refused, with a token repeated to the largest size', () => {
    const examples = Array(20).fill([`Action: click(${' '.repeat(MAX_REPLY_CHARS - 20)}!`]);
    const property = fc.asyncProperty(stretched(texts, tokens, MAX_REPLY_CHARS), isReadOrRefused);
    return fc.assert(property, { ...runs(60), examples, endOnFailure: true });
  });
});

describe('a receipt with its evidence', async () => {
  const { privateKey, publicKey } = await generateKeyPair('EdDSA');
  const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: 'k' }] };
  const sign = (value) =>
    new CompactSign(Buffer.from(canonicalJson(value))).setProtectedHeader({ alg: 'EdDSA', kid: 'k' }).sign(privateKey);
  const events = [1, 2, 3].map((seq) => ({ seq, kind: 'log', text: 'Café ☕' }));
  const leaves = events.map(canonicalJson);
  const receipt = { version: 1, sessionId: 's', charged: '20000', log: { size: 3, root: await merkleRoot(leaves) } };
  const checkpoint = { checkpoint: 1, sessionId: 's', size: 2, root: await merkleRoot(leaves.slice(0, 2)) };
  const bundle = {
    receipt,
    jws: await sign(receipt),
    events,
    proof: { event: { ...events[1] }, path: await auditPath(leaves, 1, leaves.length) },
    checkpoints: [{ jws: await sign(checkpoint) }],
  };

  /** Evidence may be left out. What is there must be as it was. */
  const isIntact = (given) =>
    ['receipt', 'jws'].every((part) => isDeepStrictEqual(given[part], bundle[part])) &&
    ['events', 'proof', 'checkpoints'].every(
      (part) => !(part in given) || isDeepStrictEqual(given[part], bundle[part]) || isEmptyList(part, given),
    );
  const isEmptyList = (part, given) => part === 'checkpoints' && isDeepStrictEqual(given[part], []);

  async function passesOnlyIntact(given) {
    const { error } = await outcomeOf(() => verifyReceipt(given, jwks));
    if (error) expect(error).toBeInstanceOf(VerificationError);
    else expect(isIntact(given)).toBe(true);
  }

  it('verifies as it was signed', async () => expect(await verifyReceipt(bundle, jwks)).toEqual(receipt));

  it('never verifies once a part is altered', () =>
    fc.assert(fc.asyncProperty(altered(bundle), passesOnlyIntact), runs(500)));

  it('never verifies once its bytes are damaged', () => {
    const file = damaged(fc.constant(JSON.stringify(bundle)), [...'.=-_A0 ', '\\ud800', 'e999']);
    const property = fc.asyncProperty(file, async (damagedFile) => {
      const parsed = await outcomeOf(() => JSON.parse(damagedFile));
      if (!parsed.error) await passesOnlyIntact(parsed.value);
    });
    return fc.assert(property, runs(500));
  });

  it('is refused in words when it is nested without end', () =>
    passesOnlyIntact({ ...bundle, events: JSON.parse(`${'['.repeat(100_000)}${']'.repeat(100_000)}`) }));
});
