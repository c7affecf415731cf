import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { invalidSetting } from '../server/config/setting.ts';
import { findDatabaseUrl } from '../server/config/settings.ts';

/**
 * Returns the environment of a server that a command starts for itself. A bare `DATABASE_URL` or `REDIS_URL` is left
 * out, because it most likely belongs to the project in whose folder the command was run.
 */
export function ownServerEnv(dataDir: string): NodeJS.ProcessEnv {
  const { DATABASE_URL: _database, REDIS_URL: _redis, ...env } = process.env;
  const has = (name: string): boolean => existsSync(join(dataDir, name));
  // A second database there would replace the owner's key, and spend on the first one's test chains.
  if (has('owner.key') && !has('db') && !findDatabaseUrl(env)) {
    const message =
      `The data folder ${dataDir} belongs to a server on Postgres, which is not running. Start it with ` +
      '"agent-computer serve", name its database in AGENT_COMPUTER_DATABASE_URL, or choose another --data-dir.';
    throw invalidSetting(message);
  }
  return env;
}
