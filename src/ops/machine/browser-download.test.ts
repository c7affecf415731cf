import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../../test/support/loopback.ts';
import { zipOf } from '../../../test/support/office-files.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { listFetchedBrowsers } from '../../runtime/sandbox/machine/fetched-browsers.ts';
import { downloadBrowser, findBrowserBuild } from './browser-download.ts';

const PROGRAM = 'chrome-headless-shell-linux64/chrome-headless-shell';

/** A mirror with one archive, whose first file has the mode of a program. */
async function startMirror() {
  const archive = Buffer.from(
    zipOf({ [PROGRAM]: '#!/bin/sh\n', 'chrome-headless-shell-linux64/locales/en-US.pak': 'x' }),
  );
  archive.writeUInt16LE(0o100755, archive.indexOf('PK\x01\x02') + 40);
  const mirror = await listen(({ url }, response) =>
    /^\/[\d.]+\/linux64\/chrome-headless-shell-linux64.zip$/.test(url)
      ? response.end(archive)
      : response.writeHead(404).end(),
  );
  onTestFinished(mirror.close);
  const buildFor = (arch) => findBrowserBuild({ platform: 'linux', arch }, `${mirror.url}/`);
  return { buildFor, sha256: createHash('sha256').update(archive).digest('hex') };
}

test('a browser with the right sum is unpacked where it is then found, open to the jail', async () => {
  const { buildFor, sha256 } = await startMirror();
  const home = scratchFolder();
  vi.stubEnv('HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  const folder = join(home, '.cache/agent-computer/browsers');
  const build = { ...buildFor('x64'), sha256 };
  await downloadBrowser(build, folder);
  expect(readdirSync(folder)).toEqual([build.version]);
  expect(listFetchedBrowsers()[0]).toContain(join(build.version, PROGRAM));
  const modeOf = (path) => statSync(join(folder, build.version, path)).mode & 0o777;
  expect(['', PROGRAM, `${PROGRAM}/../locales/en-US.pak`].map(modeOf)).toEqual([0o755, 0o755, 0o644]);
});

test('another archive, or none, leaves nothing and says what to do', async () => {
  const { buildFor } = await startMirror();
  const folder = scratchFolder();
  await expect(downloadBrowser(buildFor('x64'), folder)).rejects.toThrow(/SHA-256 is \w+ and should be.*deleted/);
  await expect(downloadBrowser(buildFor('arm64'), folder)).rejects.toThrow(/answers 404.*HTTPS_PROXY/);
  expect(readdirSync(folder)).toEqual([]);
});
