import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AgentComputerError } from '../base/errors.ts';

/**
 * The environment of a server that a command starts for itself. A bare `DATABASE_URL` or `REDIS_URL` most likely belongs
 * to the project in whose folder the command was run, so only `AGENT_COMPUTER_DATABASE_URL` chooses a database.
 */
export function ownServerEnv(dataDir: string): NodeJS.ProcessEnv {
  const { DATABASE_URL: _database, REDIS_URL: _redis, ...env } = process.env;
  const has = (name: string): boolean => existsSync(join(dataDir, name));
  // A second database there would replace the owner's key, and spend on the first one's test chains.
  if (has('owner.key') && !has('db') && !env.AGENT_COMPUTER_DATABASE_URL?.trim()) {
    const message =
      `The data folder ${dataDir} belongs to a server on Postgres, which is not running. Start it with ` +
      '"agent-computer serve", name its database in AGENT_COMPUTER_DATABASE_URL, or choose another --data-dir.';
    throw new AgentComputerError('invalid_setting', message);
  }
  return env;
}
