import { realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { isRecord } from '../../base/json.ts';
import { badFlags } from '../flag-values.ts';
import type { Invocation } from '../invocation.ts';
import { print, say } from '../terminal.ts';
import { readConfigFile, writeConfigFile } from './config-file.ts';
import { readEntry, type ServerEntry, withEntry } from './config-text.ts';
import { mergeFlags, readEarlierFlags } from './earlier-flags.ts';
import { readGivenFlags } from './given-flags.ts';
import { HOSTS, type Host } from './hosts.ts';

/** Package managers keep these links in place, while the folder behind them changes with each version. */
const LASTING_NODES = ['/opt/homebrew/bin/node', '/usr/local/bin/node', '/home/linuxbrew/.linuxbrew/bin/node'];

export async function install(invocation: Invocation): Promise<void> {
  const [name = ''] = invocation.args;
  const host = Object.hasOwn(HOSTS, name) ? HOSTS[name] : undefined;
  if (!host) throw badFlags(`The host must be one of ${Object.keys(HOSTS).join(', ')}.`);
  const given = await readGivenFlags(invocation);
  const distro = host.runsOutsideWsl && process.env.WSL_DISTRO_NAME;
  const isOnWindows = distro && !invocation.options.hostConfig;
  const file = isOnWindows ? '%APPDATA%\\Claude\\claude_desktop_config.json' : chooseFile(host, invocation);
  const isPrinted = invocation.switches.print || isOnWindows;
  function refuse(error: unknown): never {
    throw badFlags(`${file} was left as it is: ${messageOf(error)}. You can also add what --print shows by hand.`);
  }

  const found = await readEarlier(file, host).catch(isPrinted ? ignoreError('reading an earlier entry') : refuse);
  const { text = '', earlier, flags = [] } = found ?? {};
  const { words, account } = mergeFlags(flags, given);
  const entry = await createEntry(host, words, distro);
  if (isPrinted) {
    say(`Add this to ${file}:`);
    print(withEntry('', host, entry).trimEnd());
  } else if (await writeEntry(file, text, host, entry).catch(refuse)) {
    say(`${earlier ? 'Updated agent-computer in' : 'Added agent-computer to'} ${file}. ${host.nextStep}`);
  } else {
    say(`${file} has it already.`);
  }
  if (earlier) for (const line of account) say(line);
  const hasKey = isRecord(earlier?.env) && 'AGENT_COMPUTER_API_KEY' in earlier.env;
  if (invocation.options.server && !entry.env && !hasKey)
    say('No key is copied. Put AGENT_COMPUTER_API_KEY in the entry\'s "env".');
}

function chooseFile(host: Host, { options, switches }: Invocation): string {
  if (options.hostConfig) return resolve(options.hostConfig);
  if (!switches.project) return host.userFile({ home: homedir(), platform: process.platform, env: process.env });
  if (host.projectFile) return resolve(host.projectFile);
  throw badFlags(`${host.title} has no configuration for a project. Leave --project out.`);
}

async function readEarlier(file: string, host: Host) {
  const text = await readConfigFile(file);
  const earlier = readEntry(text, host);
  return { text, earlier, flags: readEarlierFlags(earlier) };
}

/** Says whether the file changed. */
async function writeEntry(file: string, before: string, host: Host, entry: ServerEntry): Promise<boolean> {
  const after = withEntry(before, host, entry);
  if (after !== before) await writeConfigFile(file, after);
  return after !== before;
}

/** A desktop app has none of the shell's PATH, so the programs are named by their whole paths. */
async function createEntry(host: Host, flags: string[], distro: string | undefined): Promise<ServerEntry> {
  const [command, args] = [await findNode(), [fileURLToPath(new URL('../main.js', import.meta.url)), 'mcp', ...flags]];
  if (distro) return { command: 'wsl.exe', args: ['--distribution', distro, '--exec', command, ...args] };
  const envFile = process.env.AGENT_COMPUTER_ENV_FILE;
  const env = envFile && envFile !== 'off' ? { AGENT_COMPUTER_ENV_FILE: resolve(envFile) } : undefined;
  return { ...(host.hasType && { type: 'stdio' }), command, args, ...(env && { env }) };
}

async function findNode(): Promise<string> {
  const targets = await Promise.all(LASTING_NODES.map((path) => realpath(path).catch(ignoreError('looking for Node'))));
  return LASTING_NODES[targets.indexOf(process.execPath)] ?? process.execPath;
}
