import { mint } from '../../accounts/credentials.ts';
import { AgentComputerError } from '../../base/errors.ts';
import { readNote, writeNote } from '../config/data-folder.ts';
import type { Services } from '../http/services.ts';

const VARIABLE = 'AGENT_COMPUTER_OWNER_KEY';

/**
 * The owner's key: the one in the environment, else the one in the data folder, where the first start makes it.
 * Changing the variable, or deleting the file, replaces the key at the next start.
 */
export async function ensureOwnerKey(
  { settings, credentials, nodeId, logger }: Services,
  accountId: string,
): Promise<string> {
  const { dataDir, env } = settings;
  const given = env[VARIABLE]?.trim() || undefined;
  if (given && !/^[!-~]{32,200}$/.test(given)) {
    const message = `${VARIABLE} must be 32 to 200 random ASCII characters, with no space: try "openssl rand -hex 32".`;
    throw new AgentComputerError('invalid_setting', message);
  }
  const kept = await readNote(dataDir, 'owner.key');
  let key = given ?? kept;
  if (!key || !(await credentials.findCaller(key))) {
    // The name includes the node, because several data folders may share one database.
    const name = given ? VARIABLE : `owner.key of ${nodeId}`;
    const minted = mint({ kind: 'key', for: { accountId }, name }, given);
    if (await credentials.revokeNamed(accountId, name)) logger.warn({ name }, "the owner's earlier key is revoked");
    await credentials.save(minted);
    key = minted.secret;
  }
  // The file is how commands on this machine reach the server.
  return key === kept ? key : writeNote(dataDir, 'owner.key', key);
}
