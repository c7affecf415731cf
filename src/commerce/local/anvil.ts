import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
import { within } from '../../base/waiting.ts';
import { RpcError } from './rpc-server.ts';

const START_MS = 60_000;
/** This is the lowest base fee, so a replay has the same one. At 0, wallets fail to price a transaction. */
const BASE_FEE_WEI = 7;

/** Kills anvil when its stdin closes, which happens however the server ends, even by SIGKILL. */
const WATCHDOG = 'exec 3<&0; "$@" & child=$!; (read _ <&3; kill -9 $child) >/dev/null 2>&1 & wait $child';

export interface Anvil {
  call(method: string, params: unknown[]): Promise<unknown>;
  close(): Promise<void>;
}

export function findAnvil(): string | undefined {
  const name = `@foundry-rs/anvil-${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  try {
    return join(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), 'bin', 'anvil');
  } catch {
    const folders = (process.env.PATH ?? '').split(delimiter);
    return folders.map((folder) => join(folder, 'anvil')).find(existsSync);
  }
}

function missing(cause: string): AgentComputerError {
  const advice = 'run "npm install --include=optional", or turn payment off with --price 0';
  return new AgentComputerError('program_missing', `The local test chain needs anvil, which ${cause}: ${advice}.`);
}

/** Starts an empty chain, which mines only when told to. */
export async function startAnvil(chainId: number, genesisS: number): Promise<Anvil> {
  const program = findAnvil();
  if (!program) throw missing('is not installed');
  const flags = ['--host=127.0.0.1', '--port=0', '--accounts=0', '--no-mining', '--no-cors', '--prune-history=16'];
  flags.push(`--base-fee=${BASE_FEE_WEI}`, `--chain-id=${chainId}`, `--timestamp=${genesisS}`);
  // Anvil gets its own process group, so that Ctrl+C leaves it running while sessions settle their payments.
  const child = spawn('/bin/sh', ['-c', WATCHDOG, 'sh', program, ...flags], {
    detached: true,
    stdio: ['pipe', 'pipe', 'ignore'],
    env: { NO_COLOR: '1' },
  });
  const exited = once(child, 'exit').catch(ignoreError('running anvil'));

  async function close(): Promise<void> {
    child.stdin.destroy();
    await exited;
  }

  const listening = new Promise<string>((resolve) => {
    createInterface(child.stdout).on('line', (line) => {
      if (line.startsWith('Listening on ')) resolve(`http://${line.slice('Listening on '.length)}`);
    });
  });
  const url = (await within(Promise.race([listening, exited.then(() => '')]), START_MS))?.value ?? '';
  if (!url) {
    await close();
    throw missing('did not start');
  }

  async function call(method: string, params: unknown[]): Promise<unknown> {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const response = await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
    const { result, error }: { result?: unknown; error?: RpcError } = await response.json();
    if (error) throw new RpcError(error.code, error.message, error.data);
    return result;
  }

  return { call, close };
}
