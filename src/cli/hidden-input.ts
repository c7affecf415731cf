import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { AgentComputerError } from '../base/errors.ts';
import { EXIT } from './exit-codes.ts';
import { say } from './terminal.ts';

/** A secret is never an argument, which other users and the shell's history would see. It is typed or piped in. */
export async function readHidden(what: string): Promise<string> {
  const value = process.stdin.isTTY ? await readTyped(what) : (await text(process.stdin)).replace(/\r?\n$/, '');
  if (value === '') throw new AgentComputerError('invalid_request', `Nothing was entered as ${what}.`);
  return value;
}

function readTyped(what: string): Promise<string> {
  // The echo is turned off before the prompt, so that nothing which is typed after it can be shown.
  const reader = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  say(`Type ${what}, which is not shown, and press Enter.`);
  return new Promise<string>((resolve) => {
    reader.on('SIGINT', () => process.exit(EXIT.interrupted));
    reader.on('line', resolve);
    reader.on('close', () => resolve(''));
  }).finally(() => reader.close());
}
