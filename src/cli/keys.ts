import { AgentComputerError } from '../protocol/errors.ts';
import { readNote } from '../server/data-folder.ts';
import { parseSettings } from '../server/settings.ts';
import { attach } from './connect.ts';
import type { Invocation } from './program.ts';
import { print } from './terminal.ts';

export async function showKey({ settings }: Invocation): Promise<number> {
  const { dataDir } = parseSettings(settings);
  const key = await readNote(dataDir, 'owner.key');
  if (!key) throw new AgentComputerError('not_found', `${dataDir} has no key yet: run "agent-computer serve" once.`);
  print(key);
  return 0;
}

export async function signIn(invocation: Invocation): Promise<number> {
  const computer = await attach(invocation);
  if (!computer)
    throw new AgentComputerError('not_found', 'No server is using this data folder: run "agent-computer serve".');
  print(await computer.signInLink());
  return 0;
}
