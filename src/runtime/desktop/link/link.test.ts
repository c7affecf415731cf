import { Duplex } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { selectPart } from '../../browser/observation/paging.ts';
import { viewOf } from '../window-view.ts';
import { jpegSizeOf } from './camera.ts';
import { Guest } from './guest.ts';
import { MAX_BODY_BYTES, MAX_HEAD_BYTES, PacketReader, packetOf } from './packets.ts';

const RUNS = { seed: 9, numRuns: 200 };
const bytes = (maxLength) => fc.uint8Array({ maxLength }).map((array) => Buffer.from(array));

function readInPieces(stream, sizes) {
  const [reader, packets] = [new PacketReader(), []];
  for (let at = 0, index = 0; at < stream.length; index++) {
    const end = at + sizes[index % sizes.length];
    packets.push(...reader.read(stream.subarray(at, end)));
    at = end;
  }
  return packets;
}

function linked() {
  const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  return { guest: new Guest(socket), say: (packet) => socket.push(packet) };
}

describe("the guest's channel", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

  it('gives the same packets however the stream is cut', () => {
    const packet = fc.record({ head: fc.json().map((json) => JSON.parse(json) || null), body: bytes(60) });
    const property = fc.property(fc.array(packet), sizes, (packets, cuts) => {
      const stream = Buffer.concat(packets.map(({ head, body }) => packetOf(head, body)));
      expect(JSON.stringify(readInPieces(stream, cuts))).toBe(JSON.stringify(packets));
    });
    fc.assert(property, RUNS);
  });

  it('fails on damaged bytes only with its own errors', () => {
    const whole = Buffer.concat([packetOf({ id: 1 }, Buffer.from('body')), packetOf({ id: 2, value: [1] })]);
    const property = fc.property(fc.nat(whole.length - 1), fc.nat(255), bytes(30), sizes, (at, byte, tail, cuts) => {
      const stream = Buffer.concat([whole, tail]).fill(byte, at, at + 1);
      try {
        expect(readInPieces(stream, cuts).length).toBeLessThanOrEqual(stream.length / 9);
      } catch (error) {
        expect(error.message).toMatch(/^a packet (of a forbidden size|whose head is not JSON)$/);
      }
    });
    fc.assert(property, RUNS);
  });

  it.each([
    [0, 0],
    [MAX_HEAD_BYTES + 1, 0],
    [2, MAX_BODY_BYTES + 1],
  ])('refuses lengths of %i and %i before it holds anything', (head, body) => {
    const prefix = Buffer.alloc(8);
    prefix.writeUInt32BE(head);
    prefix.writeUInt32BE(body, 4);
    expect(() => readInPieces(prefix, [8])).toThrow('forbidden size');
  });

  it.each([
    [{ id: 2, value: [] }, /not asked for/],
    ['words', /not asked for/],
    [{ id: 1, value: [{ name: 'a', size: -1, version: '' }] }, /malformed answer to "files"/],
  ])('cuts off a guest that answers %j', async (head, reason) => {
    const { guest, say } = linked();
    const asked = guest.ask('files', {});
    say(packetOf(head));
    await expect(asked).rejects.toThrow(reason);
    expect(await guest.lost).toMatch(reason);
    await expect(guest.ask('ping', {})).rejects.toThrow(reason);
  });

  it('passes on a refusal, and stays linked', async () => {
    const { guest, say } = linked();
    const [refused, answered] = [guest.ask('ping', {}), guest.ask('accept', {})];
    say(Buffer.concat([packetOf({ id: 2, value: 7 }), packetOf({ id: 1, error: 'No.' })]));
    await expect(refused).rejects.toMatchObject({ code: 'action_failed', message: 'No.' });
    expect((await answered).value).toBe(7);
  });

  it("reads a JPEG's size, and never throws on other bytes", () => {
    expect(jpegSizeOf(Buffer.from('ffd8ffe000040000ffc000110802d0050003', 'hex'))).toEqual({
      width: 1280,
      height: 720,
    });
    const property = fc.property(bytes(40), (tail) => {
      const size = jpegSizeOf(Buffer.concat([Buffer.from('ffd8ffe0', 'hex'), tail]));
      expect(size === undefined || tail.includes(0xc0)).toBe(true);
    });
    fc.assert(property, RUNS);
  });

  it('keeps the observation of any tree within its budget', () => {
    const node = fc.record({
      id: fc.nat(50),
      depth: fc.nat(6),
      role: fc.constantFrom(
        'frame',
        'document web',
        'text',
        'terminal',
        'static',
        'combo box',
        'menu item',
        'constructor',
      ),
      name: fc.string({ unit: 'binary', maxLength: 300 }),
      states: fc.subarray(['showing', 'editable', 'multiline', 'focusable', 'selected']),
      box: fc.tuple(fc.integer(), fc.integer(), fc.integer(), fc.integer()),
      text: fc.string({ maxLength: 3000, size: 'max' }),
    });
    const property = fc.property(fc.array(node), (nodes) => {
      const view = viewOf(nodes, { width: 1280, height: 720 });
      const { text } = selectPart(view, {}, 1000, { scrub: (words) => words, refOf: ({ id }) => `e${id}` });
      expect(text.length).toBeLessThanOrEqual(1000);
    });
    fc.assert(property, { ...RUNS, numRuns: 60 });
  });
});
