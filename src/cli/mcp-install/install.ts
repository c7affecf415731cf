import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { flagName, invalidSetting } from '../../server/config/setting.ts';
import { SETTINGS } from '../../server/config/settings.ts';
import { parseServerFlag } from '../connect.ts';
import type { Flags, FlagValues, Invocation } from '../invocation.ts';
import { MCP_FLAGS } from '../mcp-flags.ts';
import { print, say } from '../terminal.ts';
import { type ServerEntry, withEntry } from './config-text.ts';
import { HOSTS, type Host } from './hosts.ts';

/** Package managers keep these links in place, while the folder behind them changes with each version. */
const LASTING_NODES = ['/opt/homebrew/bin/node', '/usr/local/bin/node', '/home/linuxbrew/.linuxbrew/bin/node'];

export async function install(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  const host = Object.hasOwn(HOSTS, name) ? HOSTS[name] : undefined;
  if (!host) throw invalidSetting(`The host must be one of ${Object.keys(HOSTS).join(', ')}.`);
  // A bad flag is refused now, where it can be seen, and not later in the host's log.
  if (!parseServerFlag(invocation)) invocation.readSettings();
  const distro = host.runsOutsideWsl && process.env.WSL_DISTRO_NAME;
  const entry = await createEntry(host, invocation, distro);
  const isOnWindows = distro && !invocation.options.hostConfig;
  const file = isOnWindows ? '%APPDATA%\\Claude\\claude_desktop_config.json' : chooseFile(host, invocation);

  if (invocation.switches.print || isOnWindows) {
    say(`Add this to ${file}:`);
    print(withEntry('', host, entry).trimEnd());
  } else {
    const isChanged = await addEntry(file, host, entry).catch((error) => {
      throw invalidSetting(
        `${file} was left as it is: ${messageOf(error)}. Mend it, or add what --print shows by hand.`,
      );
    });
    say(isChanged ? `Added agent-computer to ${file}. ${host.nextStep}` : `${file} has it already.`);
  }
  if (invocation.options.server && !entry.env)
    say('No key is copied. Put AGENT_COMPUTER_API_KEY in the entry\'s "env".');
}

function chooseFile(host: Host, { options, switches }: Invocation): string {
  if (options.hostConfig) return resolve(options.hostConfig);
  if (!switches.project) return host.userFile({ home: homedir(), platform: process.platform, env: process.env });
  if (host.projectFile) return resolve(host.projectFile);
  throw invalidSetting(`${host.title} has no configuration for a project. Leave --project out.`);
}

/** A desktop app has none of the shell's PATH, and starts in any folder, so every path is written out. */
async function createEntry(host: Host, invocation: Invocation, distro: string | undefined): Promise<ServerEntry> {
  const { options, lists, switches, givenSettings, typedSettings } = invocation;
  const settings = Object.fromEntries(typedSettings.map((key) => [key, givenSettings[key]]));
  const flags = [...toArguments(MCP_FLAGS, { ...options, ...lists, ...switches }), ...toArguments(SETTINGS, settings)];
  const [command, args] = [await findNode(), [fileURLToPath(new URL('../main.js', import.meta.url)), 'mcp', ...flags]];
  if (distro) return { command: 'wsl.exe', args: ['--distribution', distro, '--exec', command, ...args] };
  const envFile = process.env.AGENT_COMPUTER_ENV_FILE;
  const env = envFile && envFile !== 'off' ? { AGENT_COMPUTER_ENV_FILE: resolve(envFile) } : undefined;
  return { ...(host.hasType && { type: 'stdio' }), command, args, ...(env && { env }) };
}

/** A program's name with no folder is looked up on the PATH, and stays as it is. */
const isPath = (kind: string, value: string): boolean =>
  kind === 'DIR' || kind === 'FILE' || (kind === 'PATH' && value.includes('/'));

function toArguments(flags: Flags, values: FlagValues): string[] {
  return Object.entries(flags).flatMap(([key, { value: kind = '' }]) =>
    [values[key] ?? []].flat().flatMap((value) => {
      if (typeof value === 'boolean') return value ? [flagName(key)] : [];
      return [flagName(key), isPath(kind, value) ? resolve(value) : value];
    }),
  );
}

async function findNode(): Promise<string> {
  const targets = await Promise.all(LASTING_NODES.map((path) => realpath(path).catch(ignoreError('looking for Node'))));
  return LASTING_NODES[targets.indexOf(process.execPath)] ?? process.execPath;
}

/** Says whether the file changed. It is replaced in one step, behind any link to it, and keeps its permissions. */
async function addEntry(named: string, host: Host, entry: ServerEntry): Promise<boolean> {
  const found = await stat(named).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  const file = found ? await realpath(named) : named;
  const before = found ? (await readFile(file, 'utf8')).replace(/^\uFEFF/, '') : '';
  const after = withEntry(before, host, entry);
  if (after === before) return false;
  await mkdir(dirname(file), { recursive: true });
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, after, { mode: 0o600 });
    if (found) await chmod(draft, found.mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  return true;
}
