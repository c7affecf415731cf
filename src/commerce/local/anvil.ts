import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { createRequire } from 'node:module';
import { delimiter, dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { AgentComputerError } from '../../base/errors.ts';
import { ignoreError } from '../../base/ignored-errors.ts';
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
  const agent = new Agent({ keepAlive: true });

  async function close(): Promise<void> {
    agent.destroy();
    child.stdin.destroy();
    await exited;
  }

  const port = await new Promise<string | undefined>((resolve) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output += chunk;
      const found = /Listening on 127\.0\.0\.1:(\d+)\s/.exec(output)?.[1];
      if (!found) return;
      child.stdout.off('data', read).resume();
      resolve(found);
    };
    child.stdout.on('data', read);
    exited.then(() => resolve(undefined));
    setTimeout(resolve, START_MS, undefined).unref();
  });
  if (!port) {
    await close();
    throw missing('did not start');
  }

  async function call(method: string, params: unknown[]): Promise<unknown> {
    const headers = { 'content-type': 'application/json' };
    const sent = request({ host: '127.0.0.1', port, method: 'POST', agent, headers });
    sent.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    const { result, error } = (await json(response)) as { result?: unknown; error?: RpcError };
    if (error) throw new RpcError(error.code, error.message, error.data);
    return result;
  }

  return { call, close };
}
