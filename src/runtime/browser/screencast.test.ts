import { describe, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../../test/support/loopback.ts';
import { skipWithout } from '../../../test/support/programs.ts';
import { coloursOf, noFfmpeg } from '../../../test/support/video.ts';
import { openComputer } from '../pool/standalone.ts';
import { findPrograms } from '../sandbox/programs.ts';

const PAGE = `<!doctype html><body style="background: #00f"><script>
  onkeydown = async () => {
    for (let count = 0; count < 40; count++) {
      document.body.style.background = 'rgb(255, 0, ' + (count % 9) + ')';
      await new Promise(requestAnimationFrame);
    }
    document.body.style.background = '#0f0';
  };
</script>`;

describe.skipIf(skipWithout('Chromium', findPrograms().chromium) || noFfmpeg)('a screencast', () => {
  test('shows the end of an animation that passed while this process was busy', async () => {
    const site = await listen((_request, response) => response.setHeader('content-type', 'text/html').end(PAGE));
    onTestFinished(site.close);
    const computer = await openComputer({ allowPrivate: [site.endpoint] });
    onTestFinished(() => computer.close());
    const driver = computer.control.caller({ kind: 'caller', id: 'test' });
    await driver.act({ type: 'navigate', url: site.url });
    const frames = [];
    let stallAt = Number.POSITIVE_INFINITY;
    computer.onFrame((frame) => {
      if (frames.push(frame) === stallAt) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    });
    const colour = async () => (await coloursOf(frames.at(-1).bytes))[0];
    await expect.poll(colour).toBe('blue');

    stallAt = frames.length + 2;
    await driver.act({ type: 'press', keys: 'a' });
    await expect.poll(colour).toBe('green');
  });
});
