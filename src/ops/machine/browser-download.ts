import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import yauzl, { type Entry, type Options, type ZipFile } from 'yauzl';
import { AgentComputerError, messageOf } from '../../base/errors.ts';
import type { System } from '../../runtime/sandbox/machine/system.ts';

const VERSION = '156.0.8078.4';
const DEFAULT_MIRROR = 'https://cdn.playwright.dev/builds/cft';
const MAX_ARCHIVE_BYTES = 400 * 2 ** 20;

/** Chrome for Testing's name for each platform, and its archive's SHA-256. Google publishes no sums, so they are pinned. */
const BUILDS: Record<string, [name: string, sha256: string]> = {
  'linux-x64': ['linux64', 'c3e50596aef52c58f8fda3c6b3411c33d34c88b177b3ed1c2243359fd3b8ba20'],
  'linux-arm64': ['linux-arm64', '81ab9d4d3c301dc5fdfb6c541b9e6632b16fc819a6a854460f40a76fe2b2c476'],
  'darwin-x64': ['mac-x64', '8a9e4a32ba5b1a796f8b16d01896e355cf6662544d9743296394fd999d782331'],
  'darwin-arm64': ['mac-arm64', '94e4337b70cbc5638f0935fbc46b9f242bc7416f657e3fbe924baf348404b53d'],
};

export interface BrowserBuild {
  version: string;
  url: string;
  sha256: string;
}

/** Returns the build of Chrome's headless shell for this system, if there is one. */
export function findBrowserBuild({ platform, arch }: System, mirror = DEFAULT_MIRROR): BrowserBuild | undefined {
  const [name, sha256] = BUILDS[`${platform}-${arch}`] ?? [];
  if (!sha256) return undefined;
  const url = `${mirror.replace(/\/+$/, '')}/${VERSION}/${name}/chrome-headless-shell-${name}.zip`;
  return { version: VERSION, url, sha256 };
}

/** Unpacks the build under `folder`. Nothing is unpacked before the sum is checked, and nothing is left of a failure. */
export async function downloadBrowser(build: BrowserBuild, folder: string): Promise<void> {
  await makeOpenFolder(folder);
  const draft = await mkdtemp(join(folder, 'download-'));
  const [archive, unpacked] = [join(draft, 'archive.zip'), join(draft, 'unpacked')];
  try {
    const sum = await save(build.url, archive);
    if (sum !== build.sha256) {
      throw new Error(`the archive's SHA-256 is ${sum} and should be ${build.sha256}, so it was deleted unopened`);
    }
    await unzip(archive, unpacked);
    await rm(join(folder, build.version), { recursive: true, force: true });
    await rename(unpacked, join(folder, build.version));
  } catch (error) {
    const reason = messageOf((error as Error).cause ?? error) || messageOf(error);
    const message =
      `No browser was installed from ${new URL(build.url).host}: ${reason}. ` +
      'HTTPS_PROXY can name a proxy for it, and AGENT_COMPUTER_BROWSER_MIRROR another source.';
    throw new AgentComputerError('program_missing', message, { cause: error });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Resolves with the file's SHA-256. */
async function save(url: string, path: string): Promise<string> {
  const { ok, status, body } = await fetch(url);
  if (!ok || !body) throw new Error(`it answers ${status}`);
  const hash = createHash('sha256');
  async function* measured(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > MAX_ARCHIVE_BYTES) throw new Error('the archive is larger than 400 MB');
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(measured(body), createWriteStream(path));
  return hash.digest('hex');
}

/** yauzl refuses a name that leads out of the folder. */
async function unzip(archive: string, folder: string): Promise<void> {
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(archive, { autoClose: false });
  try {
    const entries: Entry[] = [];
    await new Promise((resolve, reject) => {
      zip
        .on('entry', (entry: Entry) => entries.push(entry))
        .on('end', resolve)
        .on('error', reject);
    });
    for (const entry of entries.filter(({ fileName }) => !fileName.endsWith('/'))) {
      const path = join(folder, entry.fileName);
      await makeOpenFolder(dirname(path));
      const content = await new Promise<NodeJS.ReadableStream>((resolve, reject) =>
        zip.openReadStream(entry, (error, stream) => (error ? reject(error) : resolve(stream))),
      );
      await pipeline(content, createWriteStream(path));
      await chmod(path, (entry.externalFileAttributes >>> 16) & 0o100 ? 0o755 : 0o644);
    }
  } finally {
    zip.close();
  }
}

/** A jail may run as another user, who must get in whatever the umask is. */
async function makeOpenFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, { recursive: true });
  for (let made = folder; first && made.startsWith(first); made = dirname(made)) await chmod(made, 0o755);
}
