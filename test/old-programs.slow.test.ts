import { spawnSync } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findOnPath } from '../src/runtime/sandbox/machine/executables.ts';
import { findPrograms, probeJail } from '../src/runtime/sandbox/programs.ts';
import { skipWithout } from './support/programs.ts';
import { scratchFolder } from './support/scratch.ts';
import { CLI, noBrowser, runCli, serve } from './support/server.ts';
import { changesIn, coloursOf, noFfmpeg, paint, startColourSite, watchVideo } from './support/video.ts';

// The versions of Ubuntu 22.04. `.ci/run` installs them here.
const oldFfmpeg = findOnPath(resolve('.cache/old-ffmpeg/bin/ffmpeg'));
const oldNode = findOnPath(resolve('.cache/old-node/bin/node'));
const noJail = noBrowser || skipWithout('a jail', (await probeJail(findPrograms())) === null);

function folderWith(name, script) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

/** `OLD_BUBBLEWRAP_DIR` names a folder with a real 0.6. Otherwise today's plays it, by not knowing `--size`. */
function findOldBubblewrap() {
  const real = findPrograms().bubblewrap;
  const script = `case " $* " in
    " --help ") ${real} --help | grep -v -e --size ;;
    *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1 ;;
    *) exec ${real} "$@" ;;
  esac`;
  return process.env.OLD_BUBBLEWRAP_DIR ?? folderWith('bwrap', script);
}

describe('old programs', () => {
  test.skipIf(noJail || noFfmpeg || skipWithout('ffmpeg 4.4', oldFfmpeg))(
    'bubblewrap 0.6 makes a jail, and ffmpeg 4.4 video and a recording',
    async () => {
      const site = await startColourSite();
      onTestFinished(site.close);
      const env = { PATH: `${findOldBubblewrap()}:${process.env.PATH}` };
      const server = await serve(['--price', '0', '--allow-private', site.endpoint, '--ffmpeg', oldFfmpeg], { env });
      const session = await server.hire({ startUrl: site.url, viewport: { width: 640, height: 360 } });
      expect(session.isolation).toBe('jail');
      const viewer = await watchVideo(server, session);
      await expect.poll(viewer.colour).toBe('blue');
      await paint(session, 'g');
      await expect.poll(viewer.colour).toBe('green');
      // A late viewer needs a key frame on request.
      await expect.poll((await watchVideo(server, session)).colour).toBe('green');
      await session.stop();
      await expect.poll(async () => (await session.info()).recording).not.toBeNull();
      expect(changesIn(await coloursOf((await session.get('/recording')).body)).slice(-2)).toEqual(['blue', 'green']);
    },
  );

  test.skipIf(noBrowser)('an ffmpeg with no libvpx is not offered as video', async () => {
    const ffmpeg = join(folderWith('ffmpeg', 'echo "-fps_mode force_divisible_by"'), 'ffmpeg');
    const server = await serve(['--price', '0', '--warm', '0', '--ffmpeg', ffmpeg]);
    expect((await server.api.get('/api/server')).body.video).toBe(false);
    expect((await runCli(['doctor', '--ffmpeg', ffmpeg])).stdout).toMatch(/limited +video .*with libvpx/);
  });

  test.skipIf(skipWithout('Node 12', oldNode)).each(['scripts/start.js', CLI])('Node 12 is told so by %s', (script) => {
    const { status, stderr } = spawnSync(oldNode, [script], { encoding: 'utf8' });
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringMatching(/^Agent Computer needs Node 20.19.*v12/),
    });
  });
});
