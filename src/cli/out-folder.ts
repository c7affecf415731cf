import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join, parse } from 'node:path';
import { AgentComputerError } from '../protocol/errors.ts';
import type { Bundle } from '../protocol/proofs.ts';
import type { AgentComputer, SessionHandle } from '../sdk/index.ts';

/** Saves a session's files, receipt, bundle, signing keys, recording and playbook, and returns their paths. It overwrites nothing. */
export async function saveSession(
  folder: string,
  computer: AgentComputer,
  session: SessionHandle,
  bundle: Bundle,
): Promise<string[]> {
  const { receipt, jws } = bundle;
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const paths = [
    await writeNew(folder, 'receipt.json', json({ receipt, jws })),
    await writeNew(folder, 'bundle.json', json(bundle)),
    await writeNew(folder, 'jwks.json', json(await computer.jwks())),
  ];
  for (const { name } of receipt.files) paths.push(await writeNew(folder, name, await session.readFile(name)));
  if (receipt.recording) paths.push(await writeNew(folder, 'recording.webm', await session.recording()));
  if (receipt.result?.status === 'succeeded' && receipt.drivenBy !== 'playbook') {
    paths.push(await writeNew(folder, 'playbook.yaml', await session.playbook()));
  }
  return paths;
}

export async function makeFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((cause: NodeJS.ErrnoException) => {
    throw new AgentComputerError('invalid_request', `--out: cannot make the folder ${folder} (${cause.code}).`, {
      cause,
    });
  });
}

export async function writeNew(folder: string, suggestedName: string, content: string | Uint8Array): Promise<string> {
  // A page chose the name, and must not be able to plant a .env or the like.
  const { name, ext } = parse(basename(suggestedName).replace(/^\./, '_'));
  for (let copy = 1; ; copy++) {
    const path = join(folder, copy === 1 ? name + ext : `${name}-${copy}${ext}`);
    try {
      await writeFile(path, content, { flag: 'wx' });
      return path;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}
