import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { openFolderFiles } from '../../files/session-files.ts';
import { parseAllowedAddress } from '../../guard/address-policy.ts';
import { withDefaultDomains } from '../../guard/secret-domains.ts';
import { SecretVault } from '../../guard/secret-vault.ts';
import type { Computer } from '../../ports/computer.ts';
import type { Driver } from '../../ports/driver.ts';
import type { Files } from '../../ports/files.ts';
import { type ComputerSettings, Secrets } from '../../protocol/computer-settings.ts';
import { parseInput } from '../../protocol/fields.ts';
import { removeFolder } from '../sandbox/jail/scratch.ts';
import type { LimitOptions } from '../sandbox/limits/limits.ts';
import { type ClaimOptions, openRuntime, type RuntimeOptions } from './runtime.ts';

export interface ComputerOptions
  extends ComputerSettings,
    LimitOptions,
    Pick<RuntimeOptions, 'isolation' | 'desktop' | 'chromiumPath' | 'trustCa' | 'logger'>,
    Pick<ClaimOptions, 'tier' | 'storage' | 'signer' | 'signal'> {
  /** Private addresses that the computer may reach, each as `HOST:PORT` or a range such as `10.0.0.0/8`. */
  allowPrivate?: string[];
  /** Hands `HTTPS_PROXY` the names that do not resolve on this machine. */
  allowUnresolved?: boolean;
  secrets?: Secrets;
  /** The folder for the computer's files. Without one, they are deleted when it closes. */
  filesDir?: string;
}

export interface StandaloneComputer extends Computer {
  /** A driver that acts as a caller, taking control for each action. */
  readonly driver: Driver;
  readonly files: Files;
}

/**
 * Starts one computer, with a runtime of its own.
 *
 * @example
 * const computer = await openComputer();
 * const { observation } = await computer.driver.act({ type: 'navigate', url: 'https://example.com' });
 * await computer.close();
 */
export async function openComputer(options: ComputerOptions = {}): Promise<StandaloneComputer> {
  const vault = new SecretVault();
  const { secrets } = parseInput(z.object({ secrets: Secrets.default({}) }), options);
  vault.add(withDefaultDomains(secrets, []));
  const { allowPrivate = [], allowUnresolved } = options;
  const policy = { allowPrivate: allowPrivate.map(parseAllowedAddress), allowUnresolved };
  const runtime = await openRuntime({ ...options, policy, warm: 0, maxSessions: 1 });
  const folder = options.filesDir ?? (await mkdtemp(join(tmpdir(), 'agent-computer-files-')));
  const files = openFolderFiles(folder);
  const close = async (): Promise<void> => {
    await runtime.close();
    if (!options.filesDir) await removeFolder(folder);
  };
  try {
    const { tier, storage, signer, signal } = options;
    runtime.requireSupport(options);
    const computer = await runtime.reserve().claim({ tier, files, vault, settings: options, storage, signer, signal });
    return { ...computer, files, driver: computer.control.caller({ kind: 'caller', id: 'local' }), close };
  } catch (error) {
    await close();
    throw error;
  }
}
