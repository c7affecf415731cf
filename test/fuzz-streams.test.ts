import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Duplex } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { IvfReader, MAX_FRAME_BYTES } from '../src/base/ivf-reader.ts';
import { ivfFrame, ivfHeader } from '../src/media/ivf.ts';
import { Guest } from '../src/runtime/desktop/link/guest.ts';
import { PacketReader, packetOf } from '../src/runtime/desktop/link/packets.ts';
import { readServerSentEvents } from '../src/sdk/server-sent-events.ts';
import { altered, bytes, chunkSizes, chunksOf, damaged, outcomeOf, runs } from './support/fuzzing.ts';
import { skipWithout } from './support/programs.ts';

/** However the input is cut, `read` gives the same value, or the same one of its own errors. */
function expectSteady(input, read, ownErrors) {
  const property = fc.asyncProperty(input, chunkSizes, async (whole, sizes) => {
    const outcome = await outcomeOf(() => read([whole]));
    expect(await outcomeOf(() => read(chunksOf(whole, sizes)))).toEqual(outcome);
    if (outcome.error) expect(outcome.error.message).toMatch(ownErrors);
  });
  return fc.assert(property, runs(300));
}

describe('the event stream', () => {
  const TOO_LARGE = /^An event is too large/;

  async function read(chunks) {
    const events = [];
    for await (const event of readServerSentEvents(ReadableStream.from(chunks))) events.push(event);
    return events;
  }

  it('reads damaged bytes alike however they are cut', () => {
    const event = fc.string({ unit: 'grapheme' }).map((data) => `event: frame\r\ndata: ${data}\n\n`);
    const stream = fc.array(event).map((events) => events.join(''));
    return expectSteady(damaged(stream, ['\n', '\r', '\r\n', ':', 'data', '\uFEFF', '\u2028']), read, TOO_LARGE);
  });

  it.each([
    ['line', 'x'.repeat(2 ** 20)],
    ['event', `data: ${'x'.repeat(2 ** 20)}\n`],
  ])('gives up on an endless %s', (_what, text) =>
    expect(read(Array(40).fill(Buffer.from(text)))).rejects.toThrow(TOO_LARGE),
  );
});

describe('IVF', () => {
  const header = ivfHeader('VP80', { width: 640, height: 360 });
  const frame = fc.record({ ts: fc.maxSafeNat(), data: bytes(40) }).map(ivfFrame);
  const input = damaged(fc.array(frame).map((frames) => Buffer.concat([header, ...frames])));

  function read(chunks) {
    const reader = new IvfReader();
    return chunks.flatMap((chunk) => reader.read(chunk));
  }

  it('is read or refused alike, however damaged bytes are cut', () =>
    expectSteady(input, read, /^(This is not an IVF file|An IVF frame may be at most)/));

  it('does not hang when the largest frame comes in small chunks', () => {
    const file = Buffer.concat([header, ivfFrame({ ts: 1, data: Buffer.alloc(MAX_FRAME_BYTES) })]);
    expect(read(chunksOf(file, [1024])).map(({ data }) => data.length)).toEqual([MAX_FRAME_BYTES]);
  });
});

describe("the guest's channel", () => {
  const request = fc.record({ id: fc.nat(), op: fc.string(), args: fc.dictionary(fc.string(), fc.nat()) });
  const packets = fc.array(fc.tuple(request, bytes(30)), { maxLength: 4 });
  const streamOf = (sent) => Buffer.concat(sent.map(([head, body]) => packetOf(head, body)));
  const input = damaged(packets.map(streamOf), ['[', '"', '{}', 'null']);

  it('is read or refused alike by the host, however damaged bytes are cut', () => {
    const read = (chunks) => {
      const reader = new PacketReader();
      return chunks.flatMap((chunk) => [...reader.read(chunk)]);
    };
    return expectSteady(input, read, /^a packet (of a forbidden size|whose head is not JSON)$/);
  });

  it('settles a request whatever shape its answer has', () => {
    const windows = [{ id: 1, title: 'A', program: 'a', active: true, centre: { x: 1, y: 1 } }];
    const nodes = [{ id: 2, depth: 0, role: 'frame', name: 'A', states: ['showing'], box: [0, 0, 9, 9] }];
    const answer = altered({ id: 1, error: undefined, value: { windows, nodes, isCutShort: false } });
    const property = fc.asyncProperty(answer, async (head) => {
      const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
      const asked = new Guest(socket).ask('tree', {});
      socket.push(packetOf(head));
      const { value, error } = await outcomeOf(() => asked);
      if (!error) return void expect(value.value).toEqual(head.value);
      expect(error.code).toBe('action_failed');
      if (error.message !== head.error) expect(error.message).toMatch(/not asked for|malformed answer to "tree"/);
    });
    return fc.assert(property, runs(300));
  });

  describe.skipIf(skipWithout('Python', !spawnSync('python3', ['-V']).error))('in the guest', () => {
    /** The agent's own reader, in one process that takes a stream on each line. */
    function openReader() {
      const python = spawn('python3', ['-B', 'test/support/read-requests.py'], {
        env: { ...process.env, PYTHONPATH: 'src/runtime/desktop/guest/agent' },
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      onTestFinished(() => void python.kill());
      const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
      return async (chunks) => {
        python.stdin.write(`${JSON.stringify(chunks.map((chunk) => chunk.toString('hex')))}\n`);
        const { requests, error } = JSON.parse((await lines.next()).value);
        if (error) throw new Error(error);
        return requests.map(([head, body]) => [JSON.parse(head), Buffer.from(body, 'hex')]);
      };
    }

    it('gives what the host sent, and never a request that was cut short', () => {
      const read = openReader();
      const property = fc.asyncProperty(packets, chunkSizes, fc.nat(60), async (sent, sizes, lost) => {
        const stream = streamOf(sent).subarray(0, -lost || undefined);
        const whole = sent.filter((_, index) => streamOf(sent.slice(0, index + 1)).length <= stream.length);
        expect(await read(chunksOf(stream, sizes))).toEqual(whole);
      });
      return fc.assert(property, runs(100));
    });

    it('is read or refused alike, however damaged bytes are cut', () =>
      expectSteady(input, openReader(), /^BrokenChannel: The host sent a packet (of a forbidden size|that is not a)/));
  });
});
