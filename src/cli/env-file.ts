import { statSync } from 'node:fs';
import { readUserText } from './user-file.ts';

/** Variables that are already set win. A folder of that name, as Python's tools make, is passed over. */
export async function loadEnvFile(path: string, env: NodeJS.ProcessEnv): Promise<void> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  const { parse } = await import('dotenv');
  for (const [name, value] of Object.entries(parse(await readUserText(path)))) {
    env[name] ??= value;
    env[name.toUpperCase()] ??= value;
  }
}
