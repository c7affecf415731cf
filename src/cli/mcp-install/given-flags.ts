import { access } from 'node:fs/promises';
import { hasCode } from '../../base/errors.ts';
import { parseAllowedAddress } from '../../guard/address-policy.ts';
import { flagName } from '../../server/config/setting.ts';
import { FOLDER } from '../../server/config/setting-types.ts';
import { SETTINGS } from '../../server/config/settings.ts';
import { parseServerFlag } from '../connect.ts';
import { badFlags } from '../flag-values.ts';
import type { Flags, FlagValues, Invocation } from '../invocation.ts';
import { MCP_FLAGS } from '../mcp-flags.ts';
import { readMcpInputs } from '../mcp-inputs.ts';
import { unreadableFile } from '../user-file.ts';

/** The server makes these folders itself. */
const MADE_LATER = ['dataDir', 'store', 'vmDir'];

/** Returns the flags to pass on. A bad one is refused now, where it can be seen, and not later in the host's log. */
export async function readGivenFlags(invocation: Invocation): Promise<string[]> {
  const { options, lists, switches, givenSettings, typedSettings } = invocation;
  try {
    parseServerFlag(invocation);
    invocation.readSettings().allowPrivate.forEach(parseAllowedAddress);
  } catch (error) {
    // No server is started here, so a wrong setting is a bad command line like any other.
    throw hasCode(error, 'invalid_setting') ? badFlags(error.message) : error;
  }
  await readMcpInputs(invocation);
  const settings = Object.fromEntries(typedSettings.map((key) => [key, givenSettings[key]]));
  return [
    ...(await toArguments(MCP_FLAGS, { ...options, ...lists, ...switches })),
    ...(await toArguments(SETTINGS, settings)),
  ];
}

/** A program's name with no folder is looked up on the PATH, and stays as it is. So does a bucket. */
function isPath(kind: string, value: string): boolean {
  if (kind.startsWith('PATH')) return value.includes('/');
  return /^(DIR|FILE)\b/.test(kind) && !value.includes('://');
}

/** A desktop app starts in any folder, so every path is written out. */
async function toArguments(flags: Flags, values: FlagValues): Promise<string[]> {
  const words: string[] = [];
  for (const [key, { value: kind = '' }] of Object.entries(flags)) {
    for (const value of [values[key] ?? []].flat()) {
      if (value !== false) words.push(flagName(key));
      if (typeof value === 'boolean') continue;
      const path = isPath(kind, value) ? FOLDER.read(value) : undefined;
      if (path && !MADE_LATER.includes(key))
        await access(path).catch((error) => Promise.reject(unreadableFile(path, error)));
      words.push(path ?? value);
    }
  }
  return words;
}
