import { Transform } from 'node:stream';

/** Chromium's longest address is 2 MB. */
const MAX_HEAD_BYTES = 3 * 2 ** 20;
const END_OF_HEAD = '\r\n\r\n';

type Rewrite = (method: string, target: string, headerLines: string[]) => string[];

/**
 * Rewrites the headers of each HTTP/1.1 request that a browser sends on one connection. Every other byte passes as it
 * is, and nothing reads the site's answers, so a site behaves as it does with no proxy.
 */
export function rewriteRequestHeads(rewrite: Rewrite): Transform {
  let head = '';
  let bodyLeft = 0;
  let askedToUpgrade = false;

  /** Takes what belongs to the current head or body, and returns the rest. */
  function take(bytes: Buffer, output: Transform): Buffer {
    // After a refused upgrade the browser may ask again. No WebSocket frame begins with a capital letter.
    if (askedToUpgrade && !/[A-Z]/.test(bytes.toString('latin1', 0, 1))) bodyLeft = Number.POSITIVE_INFINITY;
    askedToUpgrade = false;
    if (bodyLeft > 0) {
      const body = bytes.subarray(0, Math.min(bodyLeft, bytes.length));
      bodyLeft -= body.length;
      output.push(body);
      return bytes.subarray(body.length);
    }
    const before = head.length;
    head += bytes.toString('latin1');
    const end = head.indexOf(END_OF_HEAD, Math.max(0, before - END_OF_HEAD.length));
    if (end < 0 && head.length > MAX_HEAD_BYTES) throw new Error("A request's head is too long.");
    if (end < 0) return Buffer.alloc(0);

    const [start = '', ...lines] = head.slice(0, end).split('\r\n');
    head = '';
    const [, method, target] = /^(\S+) (\/\S*) HTTP\/1\.1$/.exec(start) ?? [];
    const header = (name: string) => lines.find((line) => line.toLowerCase().startsWith(name))?.slice(name.length);
    bodyLeft = Number(header('content-length:') ?? 0);
    askedToUpgrade = header('upgrade:') !== undefined;
    // A browser sends no body of unknown length over HTTP/1.1.
    const isFramed = Number.isSafeInteger(bodyLeft) && bodyLeft >= 0 && !header('transfer-encoding:');
    if (!method || !target || !isFramed) throw new Error("This is not a browser's request.");
    output.push([start, ...rewrite(method, target, lines)].join('\r\n') + END_OF_HEAD, 'latin1');
    return bytes.subarray(end + END_OF_HEAD.length - before);
  }

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      try {
        for (let rest = chunk; rest.length > 0; ) rest = take(rest, this);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
}
