import type { Logger } from '../../base/logger.ts';
import type { Documents } from '../../documents/documents.ts';
import type { AddressPolicy } from '../../guard/address-policy.ts';
import type { OutgoingProxies } from '../../guard/outgoing-proxies.ts';
import type { SecretVault } from '../../guard/secret-vault.ts';
import type { Computer, ComputerEnd } from '../../ports/computer.ts';
import type { Files } from '../../ports/files.ts';
import type { Screen } from '../../ports/picture.ts';
import type { LoginWatch } from '../../ports/saved-login.ts';
import type { ComputerSettings, Isolation, Secrets, Tier } from '../../protocol/computer-settings.ts';
import type { StorageState } from '../../protocol/storage-state.ts';
import type { CdpBridge } from '../browser/bridge/bridge.ts';
import type { ComputerEvents } from '../gate/computer-events.ts';
import type { Surface } from '../gate/surface.ts';
import type { Identity } from '../sandbox/egress/interceptor.ts';
import type { Footprint, LimitWatch } from '../sandbox/limits/limit-watch.ts';
export interface RuntimeContext {
  documents: Documents;
  workDir: string | undefined;
  policy: AddressPolicy;
  proxies?: OutgoingProxies | undefined;
  /** The certificates, as PEM, of the private authorities that computers trust. */
  authorities: readonly string[];
  watch: LimitWatch;
  startTimeoutMs: number;
  logger: Logger;
}

export interface ComputerRequirements extends ComputerSettings {
  tier?: Tier;
  secrets?: Secrets;
  profile?: string;
  brain?: string;
  signRequests?: boolean;
}

/** Where a tier's computers come from: local or remote browsers, jails, VMs or a cua machine. */
export interface ComputerSource {
  isolation: Isolation;
  /** These two override the runtime's options. */
  warm?: number;
  maxSessions?: number;
  /** Set if a screen cannot be resized. Warm spares then serve only sessions that want this size. */
  spareScreen?: Screen;
  /** Throws `invalid_request` for a setting that this source cannot honour. */
  requireSupport?(needs: ComputerRequirements): void;
  /** Throws `start_failed`. Nobody waits for a spare, so it may take longer to start if its first use is then quicker. */
  launch(signal: AbortSignal, screen?: Screen, isSpare?: boolean): Promise<UnusedComputer>;
  close?(): Promise<void>;
}

/** A running browser or desktop that no session has used. Its egress proxy still refuses everything. */
export interface UnusedComputer {
  /** This is absent for a remote machine and for a VM of a fixed size, whose use is not watched. */
  footprint?: Footprint;
  /** Resolves if the computer dies or stops answering. */
  exited: Promise<Omit<Extract<ComputerEnd, { reason: 'lost' }>, 'reason'>>;
  /** If this is present, a spare must answer it before it is given to a session. */
  ping?(): Promise<unknown>;
  attach(options: AttachOptions): Promise<AttachedComputer>;
  /** Safe to repeat. */
  close(): Promise<void>;
}

export interface AttachOptions {
  files: Files;
  vault: SecretVault;
  settings: ComputerSettings;
  identity: Identity;
  storage?: StorageState;
  loginWatch?: LoginWatch;
  policy: AddressPolicy;
  proxies?: OutgoingProxies | undefined;
  events: ComputerEvents;
  documents: Documents;
  signal: AbortSignal;
}

export interface AttachedComputer extends Pick<Computer, 'screen' | 'onFrame'> {
  surface: Surface;
  /** Drivers use these files, if the computer keeps its own copy of the session's files in sync. */
  files?: Files;
  cdp?: CdpBridge;
  /** The factor by which timeouts are stretched for a slow machine. */
  patience?: number;
  exportStorage?(): Promise<StorageState>;
  /** Saves the computer's files for the last time, before it is closed. */
  finish?(): Promise<void>;
}
