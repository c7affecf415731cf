import { setTimeout as sleep } from 'node:timers/promises';
import { fingerprintSettings, type RunningNote, readRunningNote } from '../server/config/data-folder.ts';
import { flagName } from '../server/config/setting.ts';
import type { Settings } from '../server/config/settings.ts';
import { hasOtherHosts, sendSignal } from './attached-hosts.ts';
import type { Invocation } from './invocation.ts';

// A server that is already running has the flags of whoever started it.

/** A server in the background stops on this signal, unless it has work. */
export const STOP_IF_IDLE = 'SIGUSR2';
const LEAVE_MS = 5000;
const POLL_MS = 50;

/** Returns the settings that this command was given and the server lacks. A list may have more than was asked. */
export function findIgnored({ settings: has }: RunningNote, { givenSettings, readSettings }: Invocation): string[] {
  const wanted = fingerprintSettings(readSettings());
  // With no network beside it, the Solana node is for this command's own wallet.
  const isOwn = (key: string): boolean => key === 'solanaRpcUrl' && !givenSettings.solanaNetwork;
  return Object.keys(givenSettings).filter(
    (key) => !isOwn(key) && wanted[key]?.some((value) => !has?.[key]?.includes(value)),
  );
}

export function differsFrom({ settings: has }: RunningNote, wanted: Settings): boolean {
  return JSON.stringify(has) !== JSON.stringify(fingerprintSettings(wanted));
}

/** Has the server stop, if a command started it for itself and nobody is using it. */
export async function stopIfUnused({ isBackground, pid, instance }: RunningNote, dataDir: string): Promise<void> {
  if (!isBackground || (await hasOtherHosts(dataDir)) || !sendSignal(pid, STOP_IF_IDLE)) return;
  const giveUpAt = Date.now() + LEAVE_MS;
  while (Date.now() < giveUpAt && (await readRunningNote(dataDir))?.instance === instance) await sleep(POLL_MS);
}

export function describeIgnored({ isBackground, pid }: RunningNote, keys: string[]): string {
  const flags = keys.map(flagName).join(', ');
  const remedy = isBackground
    ? `It was in use. Close any other MCP host, run "kill ${pid}", which ends its sessions, and try again.`
    : `Stop it with Ctrl+C or "kill ${pid}", which ends its sessions, and start it again with ${flags}.`;
  return `Ignored ${flags}: a server with other flags was already running on this data folder. ${remedy}`;
}
