import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { AgentComputerError } from '../../../base/errors.ts';
import { ignoreError } from '../../../base/ignored-errors.ts';
import { isRecord, parseJson } from '../../../base/json.ts';
import type { ProgramJail, ProgramRequest, RunningProgram } from '../../../ports/program-jail.ts';
import type { EngineName } from '../../../protocol/hire.ts';
import { startUnjailed } from './unjailed.ts';

const STAGEHAND = '@browserbasehq/stagehand';
const STAGEHAND_HEAP_MB = 1024;
const PROBE_MS = 20_000;
/** Prints browser-use's version, and then every path that this Python needs in order to run it. */
const DESCRIBE_PYTHON = `
import importlib.metadata, os, sys
print(importlib.metadata.version('browser-use'))
home = os.path.dirname(os.path.dirname(getattr(sys, '_base_executable', sys.executable)))
for prefix in {sys.prefix, sys.base_prefix, home, os.path.dirname(os.path.dirname(os.path.realpath(sys.executable)))}:
    print(*(os.path.join(prefix, name) for name in ('bin', 'lib', 'lib64', 'pyvenv.cfg')), sep='\\n')
`;

export interface Engine {
  name: EngineName;
  version: string;
  /** Starts the sidecar, which may connect only to its browser's port. */
  start(port: number): Promise<RunningProgram>;
}

type InstalledEngine = Pick<Engine, 'name' | 'version'> & Omit<ProgramRequest, 'port'>;

/**
 * Only these versions run, because each sidecar switches off what its version would do on the host. browser-use 1 has
 * its model write Python there.
 */
export const SUPPORTED: Record<EngineName, { versions: RegExp; tested: string }> = {
  stagehand: { versions: /^3\.7\./, tested: '3.7.3' },
  'browser-use': { versions: /^0\.13\./, tested: '0.13.14' },
};

const HOW_TO_INSTALL: Record<EngineName, string> = {
  stagehand: `"npm install --prefix DIR ${STAGEHAND}@${SUPPORTED.stagehand.tested}" and serve with --stagehand-dir DIR`,
  'browser-use':
    `"python3 -m venv DIR && DIR/bin/pip install browser-use==${SUPPORTED['browser-use'].tested}" ` +
    '(Python 3.11 or later) and serve with --browser-use-dir DIR',
};

export interface EngineSettings {
  /** A folder whose `node_modules` holds Stagehand. By default it is looked for beside this package. */
  stagehandDir?: string;
  /** A Python virtual environment. By default, the one whose `browser-use` command is on `env.PATH`. */
  browserUseDir?: string;
  env?: Record<string, string | undefined>;
}

export interface Engines {
  /** Throws `program_missing`, which says how to install it. */
  find(name: EngineName): Promise<Engine>;
}

/** Nothing is looked for until it is asked for, so an engine can be installed while the server runs. */
export function openEngines(settings: EngineSettings = {}, jail?: ProgramJail): Engines {
  const searches = new Map<EngineName, Promise<InstalledEngine>>();
  const start = jail?.start ?? startUnjailed;
  return {
    async find(name) {
      // Hires that arrive together share one search, which may start a process.
      const search = searches.get(name) ?? requireSupported(name, settings).finally(() => searches.delete(name));
      searches.set(name, search);
      const { version, command, args, reads } = await search;
      return { name, version, start: (port) => start({ command, args, reads, port }) };
    },
  };
}

async function requireSupported(name: EngineName, settings: EngineSettings): Promise<InstalledEngine> {
  const finding = name === 'stagehand' ? findStagehand(settings) : findBrowserUse(settings);
  const engine = await finding.catch(ignoreError(`looking for ${name}`));
  if (engine && SUPPORTED[name].versions.test(engine.version)) return engine;
  const problem = engine ? `${name} ${engine.version} is not a supported version` : `${name} is not installed`;
  const message = `brain: ${problem}. The server's operator can run ${HOW_TO_INSTALL[name]}.`;
  throw new AgentComputerError('program_missing', message, { detail: { field: 'brain' } });
}

async function findStagehand({ stagehandDir }: EngineSettings): Promise<InstalledEngine | undefined> {
  // `require.resolve` is avoided, because it remembers a package that was missing or has since been replaced.
  const folders = stagehandDir
    ? [resolve(stagehandDir, 'node_modules')]
    : (createRequire(import.meta.url).resolve.paths(STAGEHAND) ?? []);
  for (const folder of folders) {
    const manifest = join(folder, STAGEHAND, 'package.json');
    const about = parseJson((await readFile(manifest, 'utf8').catch(ignoreError('looking for Stagehand'))) ?? '');
    if (!isRecord(about)) continue;
    const args = [`--max-old-space-size=${STAGEHAND_HEAP_MB}`, pathBeside('stagehand-sidecar.js'), manifest];
    const ours = [
      pathBeside('../../..'),
      pathBeside('../../../../package.json'),
      ...(await listPackageFolders(import.meta.url, 'zod')),
    ];
    const reads = [process.execPath, ...ours, ...(await listPackageFolders(manifest, STAGEHAND))];
    return { name: 'stagehand', version: String(about.version), command: process.execPath, args, reads };
  }
  return undefined;
}

async function findBrowserUse({ browserUseDir, env }: EngineSettings): Promise<InstalledEngine | undefined> {
  const bin = browserUseDir ? resolve(browserUseDir, 'bin') : await findCommandFolder('browser-use', env?.PATH);
  if (!bin) return undefined;
  const command = join(bin, 'python3');
  const { stdout } = await promisify(execFile)(command, ['-I', '-c', DESCRIBE_PYTHON], { env: {}, timeout: PROBE_MS });
  const [version = '', ...paths] = stdout.trim().split('\n');
  const sidecar = pathBeside('browser-use-sidecar.py');
  return { name: 'browser-use', version, command, args: ['-I', sidecar], reads: [sidecar, bin, ...paths] };
}

/**
 * Lists the `node_modules` folders that a package and its dependencies are loaded from. A project's own folder is never
 * among them, because it may hold the server's data and its `.env`.
 */
async function listPackageFolders(from: string, name: string): Promise<string[]> {
  const above = (path: string): string[] =>
    (createRequire(path).resolve.paths(name) ?? []).filter((folder) => basename(folder) === 'node_modules');
  const nearest = above(from).find((folder) => existsSync(join(folder, name)));
  if (!nearest) return [];
  const real = await realpath(join(nearest, name));
  // A folder that lies inside another one is reached through that one.
  const all = [...new Set([nearest, real, ...above(real)])].filter((path) => existsSync(path));
  return all.filter((path) => !all.some((outer) => path.startsWith(`${outer}/`)));
}

/** pipx and uv put a link on the path, to a script that lies beside its own Python. */
async function findCommandFolder(command: string, path = ''): Promise<string | undefined> {
  for (const folder of path.split(delimiter).filter(isAbsolute)) {
    const script = await realpath(join(folder, command)).catch(ignoreError(`looking for ${command}`));
    if (script) return dirname(script);
  }
  return undefined;
}

function pathBeside(file: string): string {
  return fileURLToPath(new URL(file, import.meta.url));
}
